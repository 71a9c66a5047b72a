// Platforms, devices and the driver search, as R values.
#pragma once

#include <Rcpp/Lightest>
#include <string>
#include <vector>

#include "runtime/device/device.h"
#include "runtime/device/discovery.h"

namespace gpur {

Rcpp::List describe_platform(const PlatformInfo& info);
Rcpp::List describe_device(const Device& device);

// The fields of each step of the driver search in turn: source, library, status, detail and fix.
std::vector<std::string> describe_search_log();

// The used, cached, peak and limit bytes of the memory pool, the uploaded and downloaded bytes, and
// the counts of launches and compilations.
Rcpp::NumericVector describe_device_usage(Device& device);

}  // namespace gpur
