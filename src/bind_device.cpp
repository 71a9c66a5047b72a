// Devices, contexts, synchronization and memory.
#include "bridge/device_description.h"
#include "bridge/fallback/placement.h"
#include "bridge/session.h"
#include "bridge/synchronize.h"
#include "bridge/upload_cache.h"
#include "exec/scheduler.h"
#include "gpuR_types.h"
#include "runtime/loader/search_log.h"
#include "runtime/loader/shared_library.h"

using namespace gpur;

// [[Rcpp::init]]
void init_session(DllInfo* /*library*/) {
  pin_shared_library();
  install_host_callbacks();
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_list_platforms() {
  Rcpp::List platforms;
  for (const PlatformInfo& info : get_platform_infos())
    platforms.push_back(describe_platform(info));
  return platforms;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_list_devices() {
  Rcpp::List devices;
  for (const Device* device : get_devices()) devices.push_back(describe_device(*device));
  return devices;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_describe_context(int id) { return describe_device(get_context_device(id)); }

// [[Rcpp::export(rng = false)]]
int cpp_get_context() { return get_current_device().context_id(); }

// [[Rcpp::export(rng = false)]]
void cpp_set_context(int id) { select_device(get_context_device(id)); }

// [[Rcpp::export(rng = false)]]
std::vector<std::string> cpp_get_search_log() { return describe_search_log(); }

// [[Rcpp::export(rng = false)]]
std::string cpp_get_no_device_advice() { return format_no_device_advice(); }

// [[Rcpp::export(rng = false)]]
void cpp_evaluate_async(SEXP values) { materialize_objects(values); }

// [[Rcpp::export(rng = false)]]
void cpp_synchronize(SEXP values) {
  std::set<Device*> devices = materialize_objects(values);
  if (devices.empty()) devices.insert(&get_default_device());
  for (Device* device : devices) device->finish();
}

// [[Rcpp::export(rng = false)]]
void cpp_finish_all_queues() { finish_all_queues(); }

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_get_statistics(bool reset) {
  Device& device = get_default_device();
  Rcpp::NumericVector usage = describe_device_usage(device);
  if (reset) {
    device.counters() = {};
    device.memory().reset_peak();
  }
  return usage;
}

// Returns the number of cached bytes that it has released.
// [[Rcpp::export(rng = false)]]
double cpp_release_memory() {
  launch_deferred_reduction();
  clear_upload_cache();
  std::uint64_t released_bytes = 0;
  for (Device* device : get_devices()) {
    released_bytes += device->memory().cached_bytes();
    device->memory().release_cached();
  }
  return static_cast<double>(released_bytes);
}
