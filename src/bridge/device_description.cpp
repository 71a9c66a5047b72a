#include "bridge/device_description.h"

#include "exec/scheduler.h"
#include "runtime/loader/search_log.h"

namespace gpur {
namespace {

const char* get_device_kind_name(DeviceKind kind) {
  switch (kind) {
    case DeviceKind::gpu:
      return "gpu";
    case DeviceKind::accelerator:
      return "accelerator";
    case DeviceKind::cpu:
      return "cpu";
    default:
      return "other";
  }
}

const char* get_search_status_name(SearchStatus status) {
  switch (status) {
    case SearchStatus::found:
      return "found";
    case SearchStatus::absent:
      return "absent";
    default:
      return "skipped";
  }
}

}  // namespace

Rcpp::List describe_platform(const PlatformInfo& info) {
  Rcpp::List fields;
  fields["platformName"] = info.name;
  fields["platformVendor"] = info.vendor;
  fields["platformVersion"] = info.version;
  fields["platformExtensions"] = info.extensions;
  return fields;
}

Rcpp::List describe_device(const Device& device) {
  const DeviceInfo& info = device.info();
  Rcpp::List fields;
  fields["name"] = info.name;
  fields["vendor"] = info.vendor;
  fields["driver"] = info.driver_version;
  fields["extensions"] = info.extensions;
  fields["platform"] = info.platform_index + 1;
  fields["type"] = get_device_kind_name(info.kind);
  fields["available"] = info.available;
  fields["has_double"] = info.has_double;
  fields["shares_memory"] = info.shares_host_memory;
  fields["compute_units"] = static_cast<double>(info.compute_units);
  fields["clock_mhz"] = static_cast<double>(info.clock_mhz);
  fields["max_work_group"] = static_cast<double>(info.reported_work_group_size);
  fields["max_work_items"] =
      Rcpp::NumericVector(info.max_work_item_sizes.begin(), info.max_work_item_sizes.end());
  fields["global_memory"] = static_cast<double>(info.global_memory);
  fields["local_memory"] = static_cast<double>(info.local_memory);
  fields["max_allocation"] = static_cast<double>(info.max_allocation);
  fields["notes"] = device.diagnostics();
  return fields;
}

std::vector<std::string> describe_search_log() {
  std::vector<std::string> fields;
  for (const SearchStep& step : get_search_log()) {
    fields.insert(fields.end(), {step.source, step.library, get_search_status_name(step.status),
                                 step.detail, step.fix});
  }
  return fields;
}

Rcpp::NumericVector describe_device_usage(Device& device) {
  launch_deferred_reduction();
  const MemoryPool& memory = device.memory();
  const DeviceCounters& counters = device.counters();
  const std::initializer_list<std::uint64_t> values{
      memory.used_bytes(),   memory.cached_bytes(),   memory.peak_bytes(),
      memory.limit_bytes(),  counters.uploaded_bytes, counters.downloaded_bytes,
      counters.launch_count, counters.compile_count};
  return {values.begin(), values.end()};
}

}  // namespace gpur
