// The C++ side of gpuProfile() and of progress bars.
#include <map>

#include "bridge/profiler.h"
#include "gpuR_types.h"
#include "runtime/progress.h"
#include "runtime/stopwatch.h"

using namespace gpur;

namespace {

std::map<int, Progress> progress_by_id;

}  // namespace

// [[Rcpp::export(rng = false)]]
int cpp_begin_progress(const char* label) {
  const int id = progress_by_id.empty() ? 1 : progress_by_id.rbegin()->first + 1;
  progress_by_id.try_emplace(id, label);
  return id;
}

// [[Rcpp::export(rng = false)]]
void cpp_update_progress(int id, double done, double total) {
  progress_by_id.at(id).update(done, total);
}

// [[Rcpp::export(rng = false)]]
void cpp_end_progress(int id) { progress_by_id.erase(id); }

// [[Rcpp::export(rng = false)]]
void cpp_erase_progress_bar() { Progress::erase_bar(); }

// [[Rcpp::export(rng = false)]]
void cpp_set_profiling(bool is_enabled) { set_profiling(is_enabled); }

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_collect_activity() { return collect_activity(); }

// [[Rcpp::export(rng = false)]]
void cpp_clear_reported_reads() { clear_reported_reads(); }

// [[Rcpp::export(rng = false)]]
double cpp_get_clock() { return get_clock_seconds(); }

// [[Rcpp::export(rng = false)]]
std::string cpp_format_bytes(double bytes) { return format_bytes(bytes); }
