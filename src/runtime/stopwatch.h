#pragma once

#include <chrono>

namespace gpur {

// Seconds on a monotonic clock, from an arbitrary origin.
inline double get_clock_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Adds the duration of its scope to `total_seconds`, also if the scope throws.
class Stopwatch {
 public:
  explicit Stopwatch(double& total_seconds) : total_seconds_(total_seconds) {}
  ~Stopwatch() { total_seconds_ += get_clock_seconds() - start_seconds_; }
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;

 private:
  double& total_seconds_;
  double start_seconds_ = get_clock_seconds();
};

}  // namespace gpur
