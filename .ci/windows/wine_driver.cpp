// An OpenCL driver for Windows programs under Wine. Wine's opencl.dll returns the Linux driver's
// handles, whose dispatch table holds System V functions. This replaces each entry with a thunk in
// the Windows calling convention. The table must be writable, as it is under tools/mask.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <windows.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace {

// No function of OpenCL 1.2 has a floating-point parameter, or more than 14 parameters.
constexpr std::size_t max_parameter_count = 14;
constexpr std::size_t entry_count =
    offsetof(cl_icd_dispatch, clEnqueueBarrierWithWaitList) / sizeof(void*) + 1;
void* linux_entries[entry_count];

template <std::size_t>
using Word = std::intptr_t;

template <std::size_t entry, std::size_t... parameter>
std::intptr_t call_linux_entry(Word<parameter>... arguments) {
  using Function = std::intptr_t(__attribute__((sysv_abi))*)(Word<parameter>...);
  return reinterpret_cast<Function>(linux_entries[entry])(arguments...);
}

template <std::size_t entry, std::size_t... parameter>
void* get_thunk(std::index_sequence<parameter...>) {
  return reinterpret_cast<void*>(&call_linux_entry<entry, parameter...>);
}

template <std::size_t... entry>
void install_thunks(void** table, std::index_sequence<entry...>) {
  std::memcpy(linux_entries, table, sizeof(linux_entries));
  ((table[entry] = get_thunk<entry>(std::make_index_sequence<max_parameter_count>())), ...);
}

// Null if Wine finds none.
cl_platform_id open_platform() {
  auto* address =
      reinterpret_cast<void*>(GetProcAddress(LoadLibraryA("opencl.dll"), "clGetPlatformIDs"));
  cl_platform_id platform = nullptr;
  if (address) reinterpret_cast<decltype(&clGetPlatformIDs)>(address)(1, &platform, nullptr);
  if (platform)
    install_thunks(*reinterpret_cast<void***>(platform), std::make_index_sequence<entry_count>());
  return platform;
}

}  // namespace

extern "C" __declspec(dllexport) cl_int
    clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  static const cl_platform_id platform = open_platform();
  if (count) *count = platform ? 1 : 0;
  if (capacity > 0) *platforms = platform;
  return CL_SUCCESS;
}
