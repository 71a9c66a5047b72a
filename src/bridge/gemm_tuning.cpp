#include "bridge/gemm_tuning.h"

#include "blas/tuning/autotune.h"
#include "bridge/r_call.h"
#include "runtime/error.h"

namespace gpur {

Rcpp::List tune_gemm(const std::vector<std::string>& type_names, const Rcpp::Function& report) {
  Device& device = get_current_device();
  std::vector<DType> types;
  for (const std::string& name : type_names) {
    const std::optional<DType> type = parse_dtype(name);
    if (!type || !is_floating(*type))
      fail(error_code::argument, "cannot tune matrix multiplication for the type '", name, "'");
    require_dtype_support(device, *type);
    types.push_back(*type);
  }
  const auto report_trial = [&](const TuningTrial& trial) {
    call_r_function(
        report, Rcpp::List::create(trial.type, trial.candidate, static_cast<int>(trial.matrix_size),
                                   trial.ops_per_second, trial.error_message));
  };
  const AutotuneResult result = types.empty() ? AutotuneResult{{}, apply_tuning_results(device, {})}
                                              : autotune(device, types, report_trial);
  std::vector<bool> selected;
  selected.reserve(result.trials.size());
  for (const TuningTrial& trial : result.trials) selected.push_back(trial.selected);
  return Rcpp::List::create(Rcpp::Named("chosen") = selected, Rcpp::Named("saved") = result.saved);
}

}  // namespace gpur
