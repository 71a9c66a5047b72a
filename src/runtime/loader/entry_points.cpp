// OpenCL 1.2's functions, so that the library needs no libOpenCL to link or load. Every handle
// begins with a pointer to its driver's table of functions (cl_khr_icd), and each call goes
// straight there. Images, samplers and graphics sharing are left out. macOS links its framework
// instead.
#ifndef __APPLE__

#include <algorithm>
#include <tuple>
#include <type_traits>

#include "runtime/loader/loader.h"

namespace {

template <class Function>
struct Signature;

template <class Returned, class... Parameters>
struct Signature<Returned CL_API_CALL(Parameters...)> {
  using Result = Returned;
  template <std::size_t i>
  using Parameter = std::tuple_element_t<i, std::tuple<Parameters...>>;
};

// The status for a null handle.
constexpr cl_int get_invalid_handle_status(cl_platform_id) { return CL_INVALID_PLATFORM; }
constexpr cl_int get_invalid_handle_status(cl_device_id) { return CL_INVALID_DEVICE; }
constexpr cl_int get_invalid_handle_status(cl_context) { return CL_INVALID_CONTEXT; }
constexpr cl_int get_invalid_handle_status(cl_command_queue) { return CL_INVALID_COMMAND_QUEUE; }
constexpr cl_int get_invalid_handle_status(cl_mem) { return CL_INVALID_MEM_OBJECT; }
constexpr cl_int get_invalid_handle_status(cl_program) { return CL_INVALID_PROGRAM; }
constexpr cl_int get_invalid_handle_status(cl_kernel) { return CL_INVALID_KERNEL; }
constexpr cl_int get_invalid_handle_status(cl_event) { return CL_INVALID_EVENT; }

// The handle whose driver receives a call: the first argument, except in the three overloads below.
template <class Handle, class... Rest>
Handle get_dispatch_handle(Handle first, Rest...) {
  return first;
}

cl_event get_dispatch_handle(cl_uint count, const cl_event* events) {
  return count > 0 && events ? events[0] : nullptr;
}

template <class... Rest>
cl_device_id get_dispatch_handle(const cl_context_properties*, cl_uint count,
                                 const cl_device_id* devices, Rest...) {
  return count > 0 && devices ? devices[0] : nullptr;
}

template <class... Rest>
cl_platform_id get_dispatch_handle(const cl_context_properties* properties, cl_device_type,
                                   Rest...) {
  for (; properties && properties[0] != 0; properties += 2) {
    if (properties[0] != CL_CONTEXT_PLATFORM) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenCL passes the platform as an integer.
    return reinterpret_cast<cl_platform_id>(properties[1]);
  }
  return nullptr;
}

// Functions that create an object return null, and store the status in their last argument.
template <class Result, class... Arguments>
Result return_error([[maybe_unused]] cl_int status, [[maybe_unused]] Arguments... arguments) {
  if constexpr (std::is_same_v<Result, cl_int>) {
    return status;
  } else {
    const auto last = std::get<sizeof...(arguments) - 1>(std::tuple(arguments...));
    if constexpr (std::is_same_v<decltype(last), cl_int* const>) {
      if (last) *last = status;
    }
    return nullptr;
  }
}

template <class Entry, class... Arguments>
auto dispatch(Entry cl_icd_dispatch::*entry, Arguments... arguments) {
  using Result = std::invoke_result_t<Entry, Arguments...>;
  const auto handle = get_dispatch_handle(arguments...);
  if (!handle) return return_error<Result>(get_invalid_handle_status(handle), arguments...);
  const Entry function = (*reinterpret_cast<const cl_icd_dispatch* const*>(handle))->*entry;
  return function ? function(arguments...)
                  : return_error<Result>(CL_INVALID_OPERATION, arguments...);
}

}  // namespace

// Hidden, so that these neither interpose nor are interposed by a libOpenCL in the same process.
#ifdef _WIN32
#define ENTRY_POINT extern "C"
#else
#define ENTRY_POINT extern "C" __attribute__((visibility("hidden")))
#endif

// EACH_n(f, name) is the list f(name, 0), ..., f(name, n - 1).
#define EACH_1(f, name) f(name, 0)
#define EACH_2(f, name) EACH_1(f, name), f(name, 1)
#define EACH_3(f, name) EACH_2(f, name), f(name, 2)
#define EACH_4(f, name) EACH_3(f, name), f(name, 3)
#define EACH_5(f, name) EACH_4(f, name), f(name, 4)
#define EACH_6(f, name) EACH_5(f, name), f(name, 5)
#define EACH_7(f, name) EACH_6(f, name), f(name, 6)
#define EACH_8(f, name) EACH_7(f, name), f(name, 7)
#define EACH_9(f, name) EACH_8(f, name), f(name, 8)
#define EACH_10(f, name) EACH_9(f, name), f(name, 9)
#define EACH_11(f, name) EACH_10(f, name), f(name, 10)
#define EACH_12(f, name) EACH_11(f, name), f(name, 11)
#define EACH_13(f, name) EACH_12(f, name), f(name, 12)
#define EACH_14(f, name) EACH_13(f, name), f(name, 13)
#define PARAMETER(name, i) Signature<decltype(name)>::Parameter<i> argument##i
#define ARGUMENT(name, i) argument##i

// The types come from the header's declaration, so a wrong count does not compile.
#define FORWARD(name, count)                                                                      \
  ENTRY_POINT Signature<decltype(name)>::Result CL_API_CALL name(EACH_##count(PARAMETER, name)) { \
    return dispatch(&cl_icd_dispatch::name, EACH_##count(ARGUMENT, name));                        \
  }

FORWARD(clGetPlatformInfo, 5)
FORWARD(clGetExtensionFunctionAddressForPlatform, 2)
FORWARD(clUnloadPlatformCompiler, 1)
FORWARD(clGetDeviceIDs, 5)
FORWARD(clGetDeviceInfo, 5)
FORWARD(clCreateSubDevices, 5)
FORWARD(clRetainDevice, 1)
FORWARD(clReleaseDevice, 1)

FORWARD(clCreateContext, 6)
FORWARD(clCreateContextFromType, 5)
FORWARD(clRetainContext, 1)
FORWARD(clReleaseContext, 1)
FORWARD(clGetContextInfo, 5)

FORWARD(clCreateCommandQueue, 4)
FORWARD(clRetainCommandQueue, 1)
FORWARD(clReleaseCommandQueue, 1)
FORWARD(clGetCommandQueueInfo, 5)
FORWARD(clFlush, 1)
FORWARD(clFinish, 1)

FORWARD(clCreateBuffer, 5)
FORWARD(clCreateSubBuffer, 5)
FORWARD(clRetainMemObject, 1)
FORWARD(clReleaseMemObject, 1)
FORWARD(clGetMemObjectInfo, 5)
FORWARD(clSetMemObjectDestructorCallback, 3)

FORWARD(clCreateProgramWithSource, 5)
FORWARD(clCreateProgramWithBinary, 7)
FORWARD(clCreateProgramWithBuiltInKernels, 5)
FORWARD(clRetainProgram, 1)
FORWARD(clReleaseProgram, 1)
FORWARD(clBuildProgram, 6)
FORWARD(clCompileProgram, 9)
FORWARD(clLinkProgram, 9)
FORWARD(clGetProgramInfo, 5)
FORWARD(clGetProgramBuildInfo, 6)

FORWARD(clCreateKernel, 3)
FORWARD(clCreateKernelsInProgram, 4)
FORWARD(clRetainKernel, 1)
FORWARD(clReleaseKernel, 1)
FORWARD(clSetKernelArg, 4)
FORWARD(clGetKernelInfo, 5)
FORWARD(clGetKernelArgInfo, 6)
FORWARD(clGetKernelWorkGroupInfo, 6)

FORWARD(clCreateUserEvent, 2)
FORWARD(clSetUserEventStatus, 2)
FORWARD(clRetainEvent, 1)
FORWARD(clReleaseEvent, 1)
FORWARD(clWaitForEvents, 2)
FORWARD(clSetEventCallback, 4)
FORWARD(clGetEventInfo, 5)
FORWARD(clGetEventProfilingInfo, 5)

FORWARD(clEnqueueReadBuffer, 9)
FORWARD(clEnqueueReadBufferRect, 14)
FORWARD(clEnqueueWriteBuffer, 9)
FORWARD(clEnqueueWriteBufferRect, 14)
FORWARD(clEnqueueCopyBuffer, 9)
FORWARD(clEnqueueCopyBufferRect, 13)
FORWARD(clEnqueueFillBuffer, 9)
FORWARD(clEnqueueMapBuffer, 10)
FORWARD(clEnqueueUnmapMemObject, 6)
FORWARD(clEnqueueMigrateMemObjects, 7)
FORWARD(clEnqueueNDRangeKernel, 9)
FORWARD(clEnqueueTask, 5)
FORWARD(clEnqueueNativeKernel, 10)
FORWARD(clEnqueueMarkerWithWaitList, 4)
FORWARD(clEnqueueBarrierWithWaitList, 4)

ENTRY_POINT cl_int CL_API_CALL clGetPlatformIDs(cl_uint capacity, cl_platform_id* ids,
                                                cl_uint* count) {
  const std::vector<cl::Platform>& platforms = gpur::get_platforms();
  const auto total = static_cast<cl_uint>(platforms.size());
  if (count) *count = total;
  for (cl_uint i = 0; ids && i < std::min(capacity, total); ++i) ids[i] = platforms[i]();
  return total > 0 ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

#endif
