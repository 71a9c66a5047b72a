#include "runtime/device/device_self_test.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "runtime/device/device.h"
#include "runtime/device/queue.h"
#include "runtime/error.h"
#include "runtime/host_callbacks.h"
#include "runtime/memory/headroom.h"
#include "runtime/program/disk_cache.h"
#include "runtime/program/embedded.h"
#include "runtime/program/program_cache.h"
#include "runtime/string_utils.h"

namespace gpur {
namespace {

// In the order of device_self_test.cl.
constexpr std::array check_names{"private arrays",  "barriers",         "atomics",
                                 "64-bit integers", "float arithmetic", "double arithmetic",
                                 "global offsets",  "long loops"};
constexpr std::size_t check_count = check_names.size(), atomics_check = 2, offsets_check = 6;
constexpr cl_uint test_group_count = 3, max_test_local_size = 64;
constexpr cl_uint test_iteration_count = 70000;  // llvmpipe has ended loops after 65535

// The checks that failed, with bit k for check_names[k].
using CheckMask = unsigned long;

std::array<cl_uint, check_count> compute_expected_results(const DeviceInfo& info, cl_uint id,
                                                          cl_uint local_size) {
  cl_uint state = 1;
  for (cl_uint k = 0; id == 0 && k < test_iteration_count; ++k)
    state = (state ^ state >> 15U) * 69069 + k;
  const cl_uint id_sum = local_size * (local_size - 1) / 2, x = id + 1;
  return {8 * id + 168,
          id_sum,
          id_sum,
          65536 + id,
          x * x + x,
          info.has_double ? x * x : 0,
          info.slices_launches() ? 321U : 0U,
          state};
}

CheckMask find_failed_checks(const Device& device, const Queue& queue, const cl::Program& program) {
  const auto check = [&](cl_int status) { check_status(status, device, "the self-test"); };
  cl_int status = CL_SUCCESS;
  cl::Kernel kernel(program, "run_self_test", &status);
  check(status);
  std::size_t kernel_limit = 0;
  check(kernel.getWorkGroupInfo(queue.device(), CL_KERNEL_WORK_GROUP_SIZE, &kernel_limit));
  const DeviceInfo& info = device.info();
  cl_uint local_size = max_test_local_size;
  while (local_size > 1 && local_size > std::min(kernel_limit, info.max_work_item_sizes.at(0)))
    local_size /= 2;
  const cl_uint item_count = test_group_count * local_size;

  std::vector<cl_uint> results(item_count * check_count, ~0U);
  const std::size_t result_bytes = results.size() * sizeof(cl_uint);
  cl_uint counter = 0;
  const cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
  const cl::Buffer result_buffer(queue.context(), flags, result_bytes, results.data(), &status);
  check(status);
  const cl::Buffer counter_buffer(queue.context(), flags, sizeof(counter), &counter, &status);
  check(status);
  check(kernel.setArg(0, result_buffer));
  check(kernel.setArg(1, counter_buffer));
  check(kernel.setArg(2, cl_uint{1}));
  check(kernel.setArg(3, test_iteration_count));
  const cl::CommandQueue& commands = queue.command_queue();
  check(commands.enqueueNDRangeKernel(kernel,
                                      info.slices_launches() ? cl::NDRange(1, 2, 3) : cl::NullRange,
                                      {item_count, 1, 1}, {local_size, 1, 1}));
  check(commands.enqueueReadBuffer(result_buffer, CL_TRUE, 0, result_bytes, results.data()));
  check(commands.enqueueReadBuffer(counter_buffer, CL_TRUE, 0, sizeof(counter), &counter));

  CheckMask failed = 0;
  for (cl_uint item = 0; item < item_count; ++item) {
    const auto expected = compute_expected_results(info, item % local_size, local_size);
    for (std::size_t k = 0; k < check_count; ++k) {
      if (results[item * check_count + k] != expected[k]) failed |= 1UL << k;
    }
  }
  if (counter != item_count * (local_size * (local_size - 1) / 2)) failed |= 1UL << atomics_check;
  return failed;
}

SelfTestVerdict make_verdict(CheckMask failed) {
  std::string names;
  for (std::size_t k = 0; k < check_count; ++k) {
    if ((failed >> k & 1U) != 0 && k != offsets_check)
      names += str_cat(names.empty() ? "" : ", ", check_names[k]);
  }
  return {names.empty() ? "" : str_cat("it computes wrong results with ", names),
          (failed >> offsets_check & 1U) == 0};
}

}  // namespace

SelfTestVerdict get_self_test_verdict(const Device& device,
                                      const std::function<const Queue&()>& open_queue) {
  const char* const request = std::getenv("GPUR_SELF_TEST");
  if (request != nullptr && std::string_view(request) == "off") return {};
  const DeviceInfo& info = device.info();
  const std::string source = str_cat(
      "#define HAS_DOUBLE ", info.has_double, "\n#define MAX_LOCAL_SIZE ", max_test_local_size,
      "\n#define CHECK_COUNT ", check_count, "\n", get_kernel_source("device_self_test"));
  const std::string directory = get_host_callbacks().get_cache_directory();
  const std::string key =
      str_cat("verdict ", info.slices_launches(), "\n", make_disk_cache_key(info, source));
  if (const std::optional<std::string> cached = load_cached(directory, key))
    return make_verdict(std::strtoul(cached->c_str(), nullptr, 10));

  require_headroom(0, headroom::build, "build the self-test");
  const Queue& queue = open_queue();
  try {
    const CheckMask failed =
        find_failed_checks(device, queue, build_from_source(device, queue, source, "its kernel"));
    store_cached(directory, key, str_cat(failed));
    return make_verdict(failed);
  } catch (const Error& error) {
    if (!error.is(error_code::build)) throw;
    // Not cached, since the cause may be temporary, such as a full disk.
    return {summarize_build_error(error)};
  }
}

}  // namespace gpur
