// A progress bar for work that comes in steps.
#pragma once

#include <cstddef>
#include <limits>
#include <string>

namespace gpur {

// The embedding program's console. By default no bar is drawn.
struct ProgressConsole {
  // The seconds of work after which a bar appears.
  double (*get_delay)() = [] { return std::numeric_limits<double>::infinity(); };
  void (*write)(const char* text) = [](const char*) {};
};

ProgressConsole& get_progress_console();

// One loop. Of nested loops only the outermost has a bar, which the inner ones keep refreshed.
class Progress {
 public:
  explicit Progress(std::string label);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // Records that `done` of `total` units are complete, and throws if an interrupt is pending. If
  // `total` is not positive it is unknown, and `done` counts steps.
  void update(double done, double total);

  // Erases the bar until the next update, so that other output can be written.
  static void erase_bar();

 private:
  std::string format_bar(double elapsed_seconds) const;
  void draw_if_due();

  std::string label_;
  double done_ = 0, total_ = 0;
  double start_seconds_, next_draw_seconds_ = 0;
  std::size_t drawn_width_ = 0;
};

}  // namespace gpur
