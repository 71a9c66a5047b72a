#include "bridge/fallback/placement.h"

#include <optional>
#include <utility>

#include "exec/download.h"
#include "runtime/host_callbacks.h"
#include "runtime/memory/host_memory.h"

namespace gpur {
namespace {

Device* double_device = nullptr;

struct FallbackCause {
  const char* kind;
  std::string detail, target_name;
};
std::optional<FallbackCause> pending_fallback_cause;
bool has_recorded_fallback = false;

bool is_fallback_allowed(const char* kind) {
  return Rf_asLogical(call_package_function("is_fallback_allowed", {kind})) == TRUE;
}

void record_fallback(const char* kind, const std::string& detail, const Device& target) {
  if (std::exchange(has_recorded_fallback, true)) return;
  pending_fallback_cause = {kind, detail, target.info().name};
}

// Why no device is usable. Devices are discovered once, so that stays true.
auto& no_device_error = *new std::optional<Error>();

Device* try_get_current_device() {
  if (no_device_error) return nullptr;
  try {
    return &get_current_device();
  } catch (const Error& error) {
    if (!error.is(error_code::no_device)) throw;
    no_device_error = error;
  }
  return nullptr;
}

Device& choose_double_device() {
  for (Device* device : rank_devices()) {
    if (device->info().has_double && device->is_usable()) return *device;
  }
  return get_host_device();
}

SEXP run_on_device(Device& device, const std::function<SEXP()>& body) {
  const ScopedValue forced(forced_device, &device);
  return body();
}

// Operands go to the device without doubles if they can, since the user has chosen that one.
SEXP run_with_operands_together(const std::function<SEXP()>& body) {
  Device* target = nullptr;
  try {
    return body();
  } catch (const DeviceMismatchError& error) {
    for (const auto& [device, other] :
         {std::pair(error.first, error.second), std::pair(error.second, error.first)}) {
      if (!device->info().has_double && is_fallback_device(*other))
        target = get_devices().at(device->context_id() - 1);
    }
    if (target == nullptr) throw;
  }
  return run_on_device(*target, body);
}

}  // namespace

Device& get_host_device() {
  // Never destroyed, like every other device.
  static auto* const device = [] {
    DeviceInfo info;
    info.name = "the host";
    info.platform_index = static_cast<int>(get_platform_infos().size());
    info.available = info.has_double = info.shares_host_memory = true;
    info.compute_units = 1;
    info.max_work_group_size = 1;
    info.max_work_item_sizes = {1, 1, 1};
    info.global_memory = info.max_allocation = get_host_capacity();
    return new Device(nullptr, info, static_cast<int>(get_devices().size()) + 1);
  }();
  return *device;
}

Device& get_default_device() {
  if (Device* const device = try_get_current_device()) return place_device(*device);
  const Error& error = no_device_error.value();
  if (!is_fallback_allowed("no_device")) throw Error(error);
  record_fallback("no_device", error.what(), get_host_device());
  return get_host_device();
}

Device& find_context_device(int id) {
  if (double_device != nullptr && double_device->is_host() && id == double_device->context_id()) {
    return *double_device;
  }
  return try_get_current_device() == nullptr ? get_default_device()
                                             : place_device(get_context_device(id));
}

Device& get_double_device() {
  if (double_device == nullptr) double_device = &choose_double_device();
  return *double_device;
}

bool is_fallback_device(const Device& device) { return &device == double_device; }

SEXP run_with_placement(const std::function<SEXP()>& body) {
  const ScopedValue<Device*> forced(forced_device, nullptr);
  const ScopedValue float_operand(get_host_callbacks().has_float_operand, false);
  std::optional<MissingDoubleError> cause;
  try {
    return run_with_operands_together(body);
  } catch (const MissingDoubleError& error) {
    cause = error;
  }
  const char* const kind = cause->is(error_code::precision) ? "large_integers" : "no_double";
  if (!is_fallback_allowed(kind)) throw Error(*cause);
  Device& target = get_double_device();
  const auto record = [&] { record_fallback(kind, cause->device->info().name, target); };
  try {
    SEXP result = run_on_device(target, body);
    record();
    return result;
  } catch (const KernelRequiredError&) {
    record();
    throw;
  }
}

Array place_operand(Array array) {
  Device& device = place_device(array.device());
  return &device == &array.device() ? std::move(array) : copy_to_device(array, device);
}

void signal_fallback_warning() {
  if (!pending_fallback_cause) return;
  SEXP call =
      make_r_call("warn_of_fallback", {pending_fallback_cause->kind, pending_fallback_cause->detail,
                                       pending_fallback_cause->target_name});
  pending_fallback_cause.reset();
  evaluate_in_package(call);
}

}  // namespace gpur
