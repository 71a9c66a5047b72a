#include "runtime/progress.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/error.h"
#include "runtime/host_callbacks.h"
#include "runtime/stopwatch.h"

namespace gpur {
namespace {

constexpr std::size_t progress_bar_width = 30;
constexpr double progress_redraw_seconds = 0.1;

Progress* outermost_progress = nullptr;

}  // namespace

ProgressConsole& get_progress_console() {
  static ProgressConsole console;
  return console;
}

Progress::Progress(std::string label)
    : label_(std::move(label)), start_seconds_(get_clock_seconds()) {
  if (outermost_progress == nullptr) outermost_progress = this;
}

Progress::~Progress() {
  if (outermost_progress != this) return;
  erase_bar();
  outermost_progress = nullptr;
}

void Progress::update(double done, double total) {
  done_ = done;
  total_ = total;
  get_host_callbacks().check_interrupt();
  if (outermost_progress == nullptr) outermost_progress = this;
  outermost_progress->draw_if_due();
}

void Progress::erase_bar() {
  if (outermost_progress == nullptr || outermost_progress->drawn_width_ == 0) return;
  const std::string blanks(std::exchange(outermost_progress->drawn_width_, 0), ' ');
  get_progress_console().write(str_cat("\r", blanks, "\r").c_str());
  outermost_progress->next_draw_seconds_ = 0;
}

std::string Progress::format_bar(double elapsed_seconds) const {
  std::string bar(progress_bar_width, ' '), status;
  if (total_ > 0) {
    const double fraction = done_ > 0 ? std::min(done_ / total_, 1.0) : 0;
    std::fill_n(bar.begin(), std::lround(fraction * progress_bar_width), '=');
    status = str_cat(static_cast<int>(100 * fraction), "%");
  } else {
    const auto frame = static_cast<std::size_t>(elapsed_seconds / progress_redraw_seconds);
    bar.replace(frame % (progress_bar_width - 2), 3, "<=>");
    status = str_cat("step ", std::llround(done_));
  }
  return str_cat(label_, " [", bar, "] ", status, ", ", std::lround(elapsed_seconds), " s");
}

void Progress::draw_if_due() {
  const double elapsed_seconds = get_clock_seconds() - start_seconds_;
  const ProgressConsole& console = get_progress_console();
  if (elapsed_seconds < next_draw_seconds_ || elapsed_seconds < console.get_delay()) return;
  next_draw_seconds_ = elapsed_seconds + progress_redraw_seconds;
  std::string line = format_bar(elapsed_seconds);
  drawn_width_ = std::max(drawn_width_, line.size());
  line.resize(drawn_width_, ' ');
  console.write(str_cat("\r", line).c_str());
}

}  // namespace gpur
