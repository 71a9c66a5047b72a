#pragma once

#include <string>

namespace gpur {

// A dynamically loaded library. It is never closed, since drivers leave threads and signal handlers
// running.
class SharedLibrary {
 public:
  SharedLibrary() = default;
  // `name` is a path, or a file name for the system to look up.
  explicit SharedLibrary(const std::string& name);

  explicit operator bool() const { return handle_ != nullptr; }
  bool operator==(const SharedLibrary& other) const { return handle_ == other.handle_; }

  // The system's error message, if the library failed to open.
  const std::string& error() const { return error_; }

  // Null if the library has no such function.
  template <class Function>
  Function* find_function(const char* name) const {
    return reinterpret_cast<Function*>(find_symbol(name));
  }

 private:
  void* find_symbol(const char* name) const;

  void* handle_ = nullptr;
  std::string error_;
};

// Prevents gpuR's shared library from being unmapped, since finalizers, drivers and signal handlers
// may call it after R unloads it.
void pin_shared_library();

}  // namespace gpur
