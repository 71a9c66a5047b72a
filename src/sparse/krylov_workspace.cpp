#include "sparse/krylov_workspace.h"

#include <algorithm>
#include <cmath>

#include "algorithms/scaling.h"
#include "array/transfer.h"
#include "exec/scheduler.h"

namespace gpur::sparse {
namespace {

constexpr Size state_word_count = 11;  // of 8 bytes, enough for a State of sparse/krylov.cl

Array make_jacobi_weights(const Array& diagonal) {
  const auto constant = [&](double value) {
    return make_constant(diagonal.device(), diagonal.type(), value);
  };
  const Array is_zero = elementwise("==", {diagonal, constant(0)});
  return elementwise("/", {constant(1), elementwise("ifelse", {is_zero, constant(1), diagonal})});
}

}  // namespace

KrylovWorkspace::KrylovWorkspace(const KrylovProblem& problem,
                                 const std::vector<double>& scale_factors)
    : problem_(problem),
      restart_(is_cg() ? 0
                       : std::max<Size>(1, std::min<Size>({problem.restart, matrix_size(),
                                                           problem.max_iterations}))),
      b_(evaluate(recycle(problem.b, matrix_size() * system_count()))),
      x_(MatrixRef::allocate(device(), type(), matrix_size(), system_count())),
      residuals_(MatrixRef::allocate(device(), type(), system_count())) {
  if (problem.initial_guess) {
    initial_guess_ = evaluate(recycle(*problem.initial_guess, x_.length()));
  }
  if (problem.diagonal) weights_ = evaluate(make_jacobi_weights(*problem.diagonal));
  if (changes_scale(scale_factors)) {
    std::vector<int> exponents(system_count());
    for (std::size_t k = 0; k < exponents.size(); ++k) {
      exponents[k] = -std::ilogb(scale_factors[k % scale_factors.size()]);
    }
    matrix_exponents_ = upload(device(), DType::integer, exponents);
  }
}

std::uint64_t KrylovWorkspace::get_scratch_bytes() const {
  return get_byte_size(type(), vector_stride() * (4 + restart_) + get_hessenberg_length(0));
}

KrylovScratch KrylovWorkspace::allocate_scratch(Size concurrent_count, Size group_count) const {
  return {
      MatrixRef::allocate(device(), type(), vector_stride(), 4 * concurrent_count),
      MatrixRef::allocate(device(), type(), vector_stride(), restart_ * concurrent_count),
      MatrixRef::allocate(device(), type(), get_hessenberg_length(group_count), concurrent_count),
      MatrixRef::allocate(device(), DType::index, state_word_count,
                          std::max<Size>(concurrent_count, 2)),
      MatrixRef::allocate(device(), DType::integer, 2, concurrent_count)};
}

Kernel& KrylovWorkspace::get_kernel(const char* name, Size local_size,
                                    Size local_vector_length) const {
  return get_typed_kernel(device(), type(),
                          {"real", "blas_common", "work_group", "krylov",
                           is_cg() ? "krylov_cg" : "krylov_gmres", "krylov_drivers"},
                          name,
                          {{"LOCAL_SIZE", local_size},
                           {"LOCAL_VECTOR_LENGTH", local_vector_length},
                           {"KEEPS_BEST", is_cg() ? 0 : 1},
                           {"SUM_COUNT", is_cg() ? 2 : 4},
                           {"BATCH", local_size == 1 || local_vector_length > 0 ? 1 : 2}});
}

Arguments KrylovWorkspace::make_arguments(const KrylovScratch& scratch, Size system,
                                          bool starts_or_ends) const {
  const auto pass_if = [](bool is_used, const MatrixRef& matrix) {
    return is_used ? matrix.buffer : nullptr;
  };
  const Size n = matrix_size();
  return pack_arguments(b_.buffer, pass_if(starts_or_ends, initial_guess_), weights_.buffer,
                        pass_if(starts_or_ends, matrix_exponents_), pass_if(starts_or_ends, x_),
                        pass_if(starts_or_ends, residuals_), scratch.vectors.buffer,
                        pass_if(!is_cg(), scratch.basis), pass_if(!is_cg(), scratch.hessenberg),
                        scratch.states.buffer, pass_if(starts_or_ends, scratch.reports), n,
                        vector_stride(), weights_.length() > n ? n : 0, scratch.hessenberg.rows,
                        make_scalar_argument(problem_.tolerance, type()), problem_.max_iterations,
                        static_cast<int>(restart_), system);
}

void KrylovWorkspace::record_reports(const std::vector<int>& reports) {
  for (std::size_t k = 0; k < reports.size(); k += 2) {
    statuses_.push_back(static_cast<SolverStatus>(reports[k]));
    iterations_.push_back(reports[k + 1]);
  }
}

KrylovSolution KrylovWorkspace::read_solution() const {
  return {to_array(x_), statuses_, iterations_, download_reals(residuals_)};
}

}  // namespace gpur::sparse
