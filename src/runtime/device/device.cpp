#include "runtime/device/device.h"

#include "runtime/device/device_self_test.h"
#include "runtime/device/queue.h"
#include "runtime/fork.h"
#include "runtime/program/program_cache.h"
#include "runtime/transfer/staging.h"

namespace gpur {

Device::Device(void* handle, DeviceInfo info, int context_id)
    : handle_(handle),
      info_(std::move(info)),
      context_id_(context_id),
      memory_(*this),
      programs_(std::make_unique<ProgramCache>(*this)),
      staging_(std::make_unique<Staging>(*this)) {
  if (!is_host()) register_fork_handler();
}

Device::~Device() = default;

void Device::run_self_test() {
  if (has_verdict_ || !info_.available || handle_ == nullptr) return;
  std::unique_ptr<Queue> queue;
  const SelfTestVerdict verdict = get_self_test_verdict(*this, [&]() -> const Queue& {
    require_not_forked();
    queue = std::make_unique<Queue>(*this, static_cast<cl_device_id>(handle_));
    return *queue;
  });
  has_verdict_ = true;
  defect_ = verdict.defect;
  if (!defect_.empty()) {
    info_.available = false;
    add_diagnostic(str_cat("It is not used, since it failed its self-test: ", defect_, "."));
    return;
  }
  queue_ = std::move(queue);
  if (!verdict.supports_offsets) {
    info_.launch_seconds = 0;
    info_.max_global_size = 0;
    add_diagnostic("Its driver ignores global offsets, so long launches cannot run in slices.");
  }
}

bool Device::is_usable() {
  try {
    run_self_test();
  } catch (const Error&) {
    return true;
  }
  return info_.available;
}

std::string Device::format_unusable_reason() const {
  if (defect_.empty())
    return str_cat(info_.name, " is unavailable, or its driver has no compiler.");
  return str_cat(info_.name, " failed its self-test: ", defect_, ". Update its driver, which is ",
                 "version ", info_.driver_version, ".");
}

void Device::open_queue() {
  run_self_test();
  if (!defect_.empty()) {
    fail(error_code::context, "context ", context_id_,
         " cannot be used: ", format_unusable_reason());
  }
  if (!queue_) queue_ = std::make_unique<Queue>(*this, static_cast<cl_device_id>(handle_));
}

bool Device::limit_work_group_size(const WorkGroupSizeError& error) {
  if (error.limit >= info_.max_work_group_size) return false;
  info_.max_work_group_size = error.limit;
  add_diagnostic(str_cat("Work-groups are now limited to ", error.limit, " work-items, since ",
                         error.what(), "."));
  return true;
}

Kernel& Device::get_kernel(const std::string& key, const char* name,
                           const std::function<std::string()>& source) {
  require_opencl();
  require_not_forked();
  return programs_->get_kernel(key, name, source);
}

void Device::finish() {
  if (queue_) queue().finish();
}

void Device::wait_until_idle() {
  if (queue_) queue().wait_until_idle();
}

Queue& Device::queue() {
  require_opencl();
  require_not_forked();
  if (!queue_) open_queue();
  queue_->require_not_lost();
  return *queue_;
}

Staging& Device::staging() { return *staging_; }

}  // namespace gpur
