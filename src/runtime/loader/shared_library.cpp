#include "runtime/loader/shared_library.h"

#include <system_error>

#include "runtime/os.h"

namespace gpur {

#ifdef _WIN32

SharedLibrary::SharedLibrary(const std::string& name) {
  // No dialog for a broken DLL, and no search of the working directory.
  const UINT mode = SetErrorMode(SEM_FAILCRITICALERRORS);
  const bool is_path = name.find_first_of("/\\") != std::string::npos;
  handle_ =
      LoadLibraryExA(name.c_str(), nullptr,
                     is_path ? LOAD_WITH_ALTERED_SEARCH_PATH : LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  if (!handle_) error_ = std::system_category().message(static_cast<int>(GetLastError()));
  SetErrorMode(mode);
}

void* SharedLibrary::find_symbol(const char* name) const {
  if (!handle_) return nullptr;
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

void pin_shared_library() {
  HMODULE self = nullptr;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<LPCSTR>(&pin_shared_library), &self);
}

#else

void pin_shared_library() {
  Dl_info self;
  if (dladdr(reinterpret_cast<void*>(&pin_shared_library), &self) != 0)
    SharedLibrary{self.dli_fname};
}

// Lazy binding, as in the system's loaders: some drivers refer to functions that they never call.
SharedLibrary::SharedLibrary(const std::string& name)
    : handle_(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_) return;
  const char* reason = dlerror();
  error_ = reason ? reason : "the library failed to load";
}

void* SharedLibrary::find_symbol(const char* name) const {
  return handle_ ? dlsym(handle_, name) : nullptr;
}

#endif

}  // namespace gpur
