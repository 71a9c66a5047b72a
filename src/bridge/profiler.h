// The hooks of gpuProfile(). While it runs, each entry into C++ that launches, builds, transfers or
// passes an array to host code ends with a call of record_activity() in R/offload-profile-record.R.
#pragma once

#include <Rcpp/Lightest>
#include <cstdint>

#include "runtime/host_callbacks.h"

namespace gpur {

// How host code obtained the elements of an array. If one entry has several, the last listed is
// reported. R indexes `host_read_reasons` by these values.
enum class HostRead : std::uint8_t {
  none,
  requested,  // by to_host() or a conversion such as as.matrix()
  direct,     // through ALTREP, by a function with no method
  fallback    // by a method that falls back to base R
};

inline bool is_profiling() { return get_host_callbacks().is_profiling; }

// Also waits for queued work, and discards unreported activity.
void set_profiling(bool is_enabled);

// `cached_bytes` is the size of the host copy that replaced a download, or 0.
void count_host_read(HostRead kind, std::uint64_t cached_bytes = 0);

// Whether a read of the host copy of `vector` must be reported: while profiling, once for each R
// function that reads it, and never from gpuR's own C++ code or from another thread.
bool is_unreported_read(SEXP vector);
void mark_read_reported(SEXP vector);

// Makes the next read of each host copy unreported.
void clear_reported_reads();

// Calls record_activity() if there is unreported activity. It may jump. `start_seconds` is the
// clock at the start of the entry that is ending.
void report_activity(double start_seconds);

// Keeps the work so far from being charged to the first entry that an R callback makes.
void report_activity_before_callback();

// Waits for queued work, and returns the unreported activity as a named vector.
Rcpp::NumericVector collect_activity();

}  // namespace gpur
