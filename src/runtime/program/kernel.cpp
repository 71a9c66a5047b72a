#include "runtime/program/kernel.h"

#include <algorithm>
#include <utility>

#include "runtime/device/device.h"
#include "runtime/device/queue.h"
#include "runtime/error.h"
#include "runtime/host_callbacks.h"
#include "runtime/memory/block.h"
#include "runtime/memory/headroom.h"
#include "runtime/program/program_cache.h"
#include "runtime/stopwatch.h"

namespace gpur {

// A launch whose buffers exceed this size makes the next wait interruptible. A matrix product of
// smaller arrays takes seconds at most, and one pass over larger ones hides the cost of polling.
constexpr std::uint64_t long_launch_bytes = std::uint64_t{1} << 30;

Kernel::Kernel(Device& device, std::string name, std::unique_ptr<Handle> handle)
    : device_(device), name_(std::move(name)), handle_(std::move(handle)) {}

Kernel::~Kernel() = default;

// Records in the launch command the arguments that differ from those of the last launch.
void Kernel::set_arguments(const Arguments& arguments) {
  std::vector<LaunchCommand::ArgumentUpdate>& updates = handle_->launch.argument_updates;
  updates.clear();
  cached_arguments_.resize(arguments.size());
  for (cl_uint index = 0; index < arguments.size(); ++index) {
    const Argument& argument = arguments[index];
    std::optional<Bytes>& cached = cached_arguments_[index];
    if (argument.size_ == 0) {
      cached.reset();
      cl_mem memory = argument.buffer_ ? argument.buffer_->block().memory() : nullptr;
      LaunchCommand::ArgumentUpdate& update =
          updates.emplace_back(LaunchCommand::ArgumentUpdate{index, sizeof(cl_mem), {}});
      std::memcpy(update.bytes.data(), &memory, sizeof(cl_mem));
    } else if (cached != argument.bytes_) {
      cached = argument.bytes_;
      updates.push_back({index, argument.size_, argument.bytes_});
    }
  }
}

// PoCL compiles a kernel again for each work-group size, and for grids above a certain width.
// Returns whether this launch is the first of such a variant, after checking the headroom for that.
bool Kernel::register_variant(const Sizes& global, const Sizes& local) {
  constexpr std::size_t min_wide_grid = 65535;
  const std::pair variant(local, *std::max_element(global.begin(), global.end()) >= min_wide_grid);
  if (std::find(variants_.begin(), variants_.end(), variant) != variants_.end()) return false;
  require_headroom(0, headroom::first_launch, str_cat("compile the kernel ", name_));
  variants_.push_back(variant);
  return true;
}

// NVIDIA's driver accepts work-groups above the limit that it reports, so the limit is consulted
// only after a launch has been rejected with `status`.
void Kernel::check_work_group_size(int status, const Sizes& local) const {
  if (status != CL_INVALID_WORK_GROUP_SIZE && status != CL_OUT_OF_RESOURCES) return;
  const std::size_t size = local[0] * local[1] * local[2];
  std::size_t limit = 0;
  handle_->kernel.getWorkGroupInfo(device_.queue().device(), CL_KERNEL_WORK_GROUP_SIZE, &limit);
  if (limit == 0 || size <= limit) return;
  throw WorkGroupSizeError(device_, limit,
                           str_cat("the kernel ", name_, " allows ", limit, " work-items in a ",
                                   "work-group on ", device_.info().name, ", not ", size));
}

void Kernel::launch(NDRange group_count, NDRange local_size, const Arguments& arguments) {
  Sizes global{}, local{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (group_count.sizes[axis] <= 0) return;
    local[axis] = local_size.sizes[axis];
    global[axis] = local[axis] * group_count.sizes[axis];
  }
  Queue& queue = device_.queue();
  const bool is_new_variant = device_.is_cpu() && register_variant(global, local);
  // On an idle queue, the delay until a new variant starts to run is its build time.
  const bool measures_build = is_new_variant && get_host_callbacks().is_profiling;
  if (measures_build) queue.wait_until_idle();
  queue.throttle();
  std::uint64_t buffer_bytes = 0;
  bool is_validated = !measures_build && local == validated_local_size_;
  for (const Argument& argument : arguments) {
    if (!argument.buffer_) continue;
    buffer_bytes += argument.buffer_->capacity();
    is_validated = is_validated && argument.buffer_->block().is_committed;
  }

  std::optional<SlicedLaunch> sliced;
  if (device_.info().slices_launches() &&
      !sliced.emplace(device_, speed_, global, local, buffer_bytes).begin()) {
    sliced.reset();
  }

  LaunchCommand& launch = handle_->launch;
  const auto prepare_launch = [&] {
    launch.kernel = handle_->kernel();
    launch.global_size = global;
    launch.local_size = local;
    launch.global_offset = {};
    if (sliced) sliced->select_slice(launch);
    set_arguments(arguments);
  };
  if (is_validated) prepare_launch();
  if (!is_validated || !queue.try_submit_async(launch)) {
    bool is_prepared = is_validated;
    cl::Event event;
    std::optional<Stopwatch> stopwatch;
    if (measures_build) stopwatch.emplace(device_.counters().build_seconds);
    // Reclaiming memory before a retry may launch this kernel too.
    const auto enqueue = [&] {
      if (!std::exchange(is_prepared, false)) prepare_launch();
      launch.queue = queue.command_queue()();
      const cl_int status = launch.enqueue(measures_build ? &event() : nullptr);
      if (status != CL_SUCCESS) {
        cached_arguments_.clear();
        check_work_group_size(status, local);
      }
      return status;
    };
    queue.submit(name_.c_str(), std::cref(enqueue));
    validated_local_size_ = local;
    for (const Argument& argument : arguments) {
      if (argument.buffer_) argument.buffer_->block().is_committed = true;
    }
    if (measures_build) {
      check_status(queue.command_queue().flush(), device_, "flushing the queue");
      queue.wait_for_event(event, CL_RUNNING);
    }
  }
  if (sliced) sliced->enqueue_remaining(launch, name_.c_str());
  if (buffer_bytes > long_launch_bytes) queue.expect_long_wait();
  ++device_.counters().launch_count;
}

}  // namespace gpur
