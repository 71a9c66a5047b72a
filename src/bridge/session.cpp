#include "bridge/session.h"

#include <cmath>
#include <cstdlib>
#include <limits>

#include "bridge/altrep/coherence.h"
#include "bridge/conditions.h"
#include "bridge/external_pointer.h"
#include "bridge/fallback/host_arithmetic.h"
#include "bridge/r_call.h"
#include "bridge/upload_cache.h"
#include "runtime/error.h"
#include "runtime/host_callbacks.h"
#include "runtime/progress.h"

namespace gpur {
namespace {

bool run_garbage_collector(bool full) {
  if (is_making_host_copy()) return false;
  collect_and_release([&] { call_package_function(full ? "run_full_gc" : "run_minor_gc"); });
  return true;
}

void check_user_interrupt() {
  unwind_protect([] {
    R_CheckUserInterrupt();
    return R_NilValue;
  });
}

std::uint64_t read_memory_limit_option() {
  static SEXP name = Rf_install("gpuR.memory.limit");
  constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();
  SEXP option = Rf_GetOption1(name);
  if (option == R_NilValue) return unlimited;
  const double bytes = Rf_isNumeric(option) && Rf_length(option) == 1 ? Rf_asReal(option) : NAN;
  if (!(bytes > 0)) {
    fail(error_code::argument,
         "options(gpuR.memory.limit) must be one positive number of bytes, or NULL");
  }
  return bytes < 1e18 ? static_cast<std::uint64_t>(bytes) : unlimited;
}

// R searches its options linearly, and one small operation needs the limit several times.
std::uint64_t get_cached_memory_limit() {
  static std::uint64_t limit = 0, entry_count = 0;
  if (entry_count != get_entry_count() || !is_executing_entry()) {
    limit = read_memory_limit_option();
    entry_count = get_entry_count();
  }
  return limit;
}

bool is_interactive_session = false;

// It allocates nothing, since a fork handler may stream an array.
double read_progress_option() {
  static SEXP name = Rf_install("gpuR.progress");
  constexpr double default_delay = 2;
  SEXP option = Rf_GetOption1(name);
  if (option == R_NilValue) return is_interactive_session ? default_delay : INFINITY;
  const double value = Rf_isNumeric(option) && Rf_length(option) == 1 ? Rf_asReal(option) : NAN;
  if (!(value >= 0)) {
    fail(error_code::argument,
         "options(gpuR.progress) must be TRUE, FALSE, a delay in seconds, or NULL");
  }
  if (TYPEOF(option) != LGLSXP) return value;
  return value != 0 ? default_delay : INFINITY;
}

// R CMD check allows two threads.
int get_max_thread_count() {
  return std::getenv("_R_CHECK_PACKAGE_NAME_") != nullptr ? 2 : std::numeric_limits<int>::max();
}

}  // namespace

void install_host_callbacks() {
  HostCallbacks& callbacks = get_host_callbacks();
  compute_host_arithmetic = compute_with_base_r;
  callbacks.collect_garbage = run_garbage_collector;
  callbacks.evict_arrays = evict_arrays;
  callbacks.check_interrupt = check_user_interrupt;
  callbacks.get_memory_limit = get_cached_memory_limit;
  callbacks.get_thread_limit = get_max_thread_count;
  callbacks.prefers_float = [] { return Rcpp::as<bool>(call_package_function("prefers_float")); };
  callbacks.na_has_missing_imaginary = ISNAN(Rf_asComplex(Rf_ScalarLogical(NA_LOGICAL)).i);
  callbacks.get_cache_directory = [] {
    return Rcpp::as<std::string>(call_package_function("get_cache_directory"));
  };
  const Rcpp::Shield<SEXP> call(make_r_call("interactive", {}));
  is_interactive_session = Rf_asLogical(Rf_eval(call, R_BaseEnv)) == TRUE;
  get_progress_console() = {read_progress_option, [](const char* text) { REprintf("%s", text); }};
}

}  // namespace gpur
