// Dense matrix multiplication, and its tuning.
#include "blas/gemm/gemm.h"
#include "blas/int8/int8_dispatch.h"
#include "blas/tuning/autotune.h"
#include "bridge/dense_matmul.h"
#include "bridge/gemm_testing.h"
#include "bridge/gemm_tuning.h"
#include "gpuR_types.h"

using namespace gpur;

// [[Rcpp::export(rng = false)]]
SEXP cpp_matmul(const char* operation, SEXP x, SEXP y) {
  return multiply_dense_operands(operation, x, y);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_tune_gemm(const std::vector<std::string>& type_names, const Rcpp::Function& report) {
  return tune_gemm(type_names, report);
}

// Only the tests call the bindings below.

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_run_gemm(SEXP alpha, SEXP beta, Rcpp::List storage, Rcpp::List views,
                         const std::string& part, const std::string& mirrored) {
  return run_test_gemm(alpha, beta, storage, views, part, mirrored);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_describe_gpu_model(const std::string& name, int compute_capability) {
  return describe_gpu_model(name, compute_capability);
}

// The counts of products that the int8 path has checked and computed, and the modulus count and the
// blocking of the last one.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_get_int8_statistics() {
  const blas::Int8Statistics& statistics = blas::get_int8_statistics();
  const blas::OzakiBlocking& blocking = statistics.blocking;
  const std::vector<Size> counts = {statistics.checked_count, statistics.computed_count,
                                    statistics.modulus_count, blocking.blocks_m,
                                    blocking.blocks_n,        blocking.k_steps,
                                    blocking.split_count};
  return {counts.begin(), counts.end()};
}

// The configurations of the int8 kernel that the current device can run.
// [[Rcpp::export(rng = false)]]
std::vector<std::string> cpp_list_int8_configs() {
  std::vector<std::string> names;
  for (const auto& config : blas::list_int8_configs(get_current_device().info())) {
    names.emplace_back(config.name);
  }
  return names;
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_load_tuning_results() {
  return Rcpp::wrap(blas::load_tuning_results(get_current_device()));
}

// [[Rcpp::export(rng = false)]]
void cpp_request_product_kernels(const std::string& type) {
  request_product_kernels(parse_dtype(type).value());
}

// The predicted time of a square float product on the current device.
// [[Rcpp::export(rng = false)]]
double cpp_estimate_gemm_cycles(gpur::Size n) {
  const MatrixRef prototype = MatrixRef::allocate(get_current_device(), DType::float32, 1);
  return estimate_gemm_cycles(prototype, prototype.type, n, n, n);
}

// Replaces the measurements of gpuTune() for the current device.
// [[Rcpp::export(rng = false)]]
void cpp_set_tuning_results(const std::vector<std::string>& names,
                            const std::vector<double>& values) {
  blas::TuningResults rates;
  for (std::size_t k = 0; k < names.size(); ++k) rates[names[k]] = values.at(k);
  apply_tuning_results(get_current_device(), rates);
}
