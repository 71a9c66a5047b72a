// Keeps a driver's initialization within the limits of the process.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace gpur {

inline constexpr const char* pocl_platform_name = "Portable Computing Language";

// PoCL starts a thread for each CPU of the machine, whatever the affinity mask, the CPU quota and
// the address-space limit allow. While this object exists, PoCL's environment variable names a
// count that fits them, unless the user has set one.
class PoclThreadLimit {
 public:
  PoclThreadLimit();
  ~PoclThreadLimit();
  PoclThreadLimit(const PoclThreadLimit&) = delete;
  PoclThreadLimit& operator=(const PoclThreadLimit&) = delete;

  std::size_t get_thread_count() const { return thread_count_; }

 private:
  std::size_t thread_count_ = 0;
  bool has_set_variable_ = false;
};

// The reason why the address space cannot hold a driver's compiler and `thread_count` threads.
std::optional<std::string> find_startup_shortage(std::size_t thread_count);

}  // namespace gpur
