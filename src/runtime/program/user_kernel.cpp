#include "runtime/program/user_kernel.h"

#include <array>
#include <functional>
#include <numeric>

#include "runtime/device/queue.h"
#include "runtime/error.h"
#include "runtime/memory/block.h"
#include "runtime/program/program_cache.h"
#include "runtime/string_utils.h"

namespace gpur {
namespace {

// Drivers count work-groups in 32 bits, and some overflow silently.
constexpr double max_group_count = 4294967295.0;

KernelParameter read_parameter(const Device& device, const cl::Kernel& kernel, cl_uint index) {
  const auto read = [&](cl_kernel_arg_info property, auto* output) {
    check_status(kernel.getArgInfo(index, property, output), device,
                 "reading a kernel's signature");
  };
  std::string name, type;
  cl_kernel_arg_address_qualifier space = 0;
  cl_kernel_arg_type_qualifier qualifiers = 0;
  read(CL_KERNEL_ARG_NAME, &name);
  read(CL_KERNEL_ARG_TYPE_NAME, &type);
  read(CL_KERNEL_ARG_ADDRESS_QUALIFIER, &space);
  read(CL_KERNEL_ARG_TYPE_QUALIFIER, &qualifiers);

  KernelParameter parameter;
  parameter.name = trim(name);
  parameter.type_name = trim(type.substr(0, type.find('*')));
  parameter.read_only = (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
  if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL)
    parameter.address_space = KernelParameter::AddressSpace::global;
  if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT)
    parameter.address_space = KernelParameter::AddressSpace::constant;
  if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
    parameter.address_space = KernelParameter::AddressSpace::local;
  return parameter;
}

std::string format_work_size(const WorkSize& size) {
  std::string text;
  for (const std::int64_t count : size) text += str_cat(text.empty() ? "" : " x ", count);
  return text;
}

double count_work_items(const WorkSize& size) {
  return std::accumulate(size.begin(), size.end(), 1.0, std::multiplies<>());
}

cl::NDRange to_cl_range(const WorkSize& size) {
  const std::vector<std::size_t> sizes(size.begin(), size.end());
  if (sizes.empty()) return cl::NullRange;
  if (sizes.size() == 1) return {sizes[0]};
  if (sizes.size() == 2) return {sizes[0], sizes[1]};
  return {sizes[0], sizes[1], sizes[2]};
}

cl_int set_binding(cl::Kernel& kernel, cl_uint index, const ArgumentBinding& binding) {
  if (const auto* bytes = std::get_if<std::vector<std::byte>>(&binding)) {
    return kernel.setArg(index, bytes->size(), bytes->data());
  }
  if (const auto* local_memory = std::get_if<LocalMemory>(&binding)) {
    return kernel.setArg(index, cl::Local(local_memory->bytes));
  }
  return kernel.setArg(index, std::get<std::shared_ptr<Buffer>>(binding)->block().memory);
}

}  // namespace

UserKernel::UserKernel(Device& device, const std::string& source, std::string name,
                       std::unique_ptr<Kernel::Handle> handle)
    : device_(device), name_(std::move(name)), handle_(std::move(handle)) {
  const cl::Kernel& kernel = handle_->kernel;
  const cl::Device& target = device.queue().device();
  const auto check_query = [&](cl_int status) {
    check_status(status, device, "describing a kernel");
  };
  cl_uint count = 0;
  std::array<std::size_t, 3> required{};
  check_query(kernel.getInfo(CL_KERNEL_NUM_ARGS, &count));
  check_query(kernel.getWorkGroupInfo(target, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, &required));
  check_query(kernel.getWorkGroupInfo(target, CL_KERNEL_WORK_GROUP_SIZE, &max_local_size_));
  check_query(kernel.getWorkGroupInfo(target, CL_KERNEL_LOCAL_MEM_SIZE, &static_local_bytes_));
  check_query(target.getInfo(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, &max_constant_bytes_));
  if (required[0] > 0) required_local_size_.assign(required.begin(), required.end());

  for (cl_uint index = 0; index < count; ++index) {
    KernelParameter parameter = read_parameter(device, kernel, index);
    const bool local = parameter.address_space == KernelParameter::AddressSpace::local;
    parameter.type = (local ? measure_type : resolve_type)(device, source, parameter.type_name);
    const bool is_supported =
        local ? parameter.type.bytes > 0 : parameter.type.kind != ParameterType::Kind::opaque;
    if (!is_supported) {
      fail(error_code::type, "unsupported type of the parameter '", parameter.format_declaration(),
           "' of the kernel ", name_, ". Declare it as a scalar, a vector such as float4, or a ",
           "pointer to either.");
    }
    parameters_.push_back(std::move(parameter));
  }
}

UserKernel::~UserKernel() = default;

std::string UserKernel::format_signature() const {
  std::string list;
  for (const KernelParameter& parameter : parameters_)
    list += (list.empty() ? "" : ", ") + parameter.format_declaration();
  return str_cat(name_, "(", list, ")");
}

void UserKernel::check_work_sizes(const WorkSize& global, const WorkSize& local) const {
  const DeviceInfo& info = device_.info();
  const auto fail_with_reason = [&](const auto&... reason) {
    fail(error_code::shape, "the kernel ", name_,
         " cannot run with global = ", format_work_size(global),
         local.empty() ? "" : " and local = ", format_work_size(local), ": ", reason...);
  };
  const auto max_group_size = static_cast<double>(info.reported_work_group_size);
  if (count_work_items(local) == 0) fail_with_reason("a work-group needs at least one item.");
  if (count_work_items(global) / (local.empty() ? max_group_size : count_work_items(local)) >
      max_group_count) {
    fail_with_reason("the grid exceeds 2^32 work-groups. Process several elements per work-item.");
  }
  if (local.empty()) return;
  WorkSize padded_local = local;
  padded_local.resize(3, 1);
  if (!required_local_size_.empty() && padded_local != required_local_size_) {
    fail_with_reason("it requires work-groups of ", format_work_size(required_local_size_), ".");
  }
  if (local.size() != global.size())
    fail_with_reason("they must have the same number of dimensions.");
  if (count_work_items(local) > max_group_size) {
    fail_with_reason(info.name, " allows ", info.reported_work_group_size,
                     " items in a work-group.");
  }
  for (std::size_t axis = 0; axis < local.size(); ++axis) {
    const auto max_size = static_cast<std::int64_t>(info.max_work_item_sizes.at(axis));
    if (local[axis] > max_size) {
      fail_with_reason("local[", axis + 1, "] can be at most ", max_size, " on ", info.name, ".");
    }
    if (global[axis] % local[axis] != 0) {
      fail_with_reason("global must be a multiple of local. Round ", global[axis], " up to ",
                       round_up(global[axis], local[axis]),
                       ", and have the kernel skip the extra items.");
    }
  }
}

void UserKernel::check_local_memory(const std::vector<ArgumentBinding>& bindings) const {
  auto bytes = static_cast<double>(static_local_bytes_);
  for (const ArgumentBinding& binding : bindings) {
    if (const auto* local_memory = std::get_if<LocalMemory>(&binding)) bytes += local_memory->bytes;
  }
  const auto limit = static_cast<double>(device_.info().local_memory);
  if (bytes <= limit) return;
  fail(error_code::shape, "the kernel ", name_, " requests ", format_bytes(bytes),
       " of local memory, and ", device_.info().name, " has ", device_.info().local_memory,
       " bytes. Use smaller local arrays.");
}

void UserKernel::launch(const WorkSize& global, WorkSize local,
                        const std::vector<ArgumentBinding>& bindings) {
  if (local.empty() && !required_local_size_.empty()) {
    local = required_local_size_;
    while (local.size() > global.size() && local.back() == 1) local.pop_back();
  }
  check_work_sizes(global, local);
  check_local_memory(bindings);
  if (count_work_items(global) == 0) return;

  Queue& queue = device_.queue();
  queue.throttle();
  queue.submit(name_.c_str(), [&] {
    for (cl_uint index = 0; index < bindings.size(); ++index) {
      const cl_int status = set_binding(handle_->kernel, index, bindings[index]);
      if (status != CL_SUCCESS) return status;
    }
    const cl_int status = queue.command_queue().enqueueNDRangeKernel(
        handle_->kernel, cl::NullRange, to_cl_range(global), to_cl_range(local));
    // Some drivers accept work-groups above their reported maximum, so only a launch can check it.
    const bool is_too_large = count_work_items(local) > static_cast<double>(max_local_size_);
    if (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE ||
        status == CL_INVALID_GLOBAL_WORK_SIZE || (status == CL_OUT_OF_RESOURCES && is_too_large)) {
      fail(error_code::shape, device_.info().name, " rejected the launch of the kernel ", name_,
           " with global = ", format_work_size(global),
           local.empty() ? "" : " and local = ", format_work_size(local),
           ". It reports a maximum of ", max_local_size_, " items in a work-group.");
    }
    return status;
  });
  queue.expect_long_wait();
  ++device_.counters().launch_count;
}

}  // namespace gpur
