// The log of the search for drivers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpur {

// `absent` means that a location has no driver, which is not an error.
enum class SearchStatus : std::uint8_t { found, absent, skipped };

struct SearchStep {
  std::string source;   // an ICD file, a directory or an environment variable
  std::string library;  // the library named there, if any
  SearchStatus status;
  std::string detail;  // what was found, or why not
  std::string fix;     // empty if there is nothing to do
};

// Runs the search if it has not run.
const std::vector<SearchStep>& get_search_log();

// Why no device was found, and what to do about it.
std::string format_no_device_advice();

}  // namespace gpur
