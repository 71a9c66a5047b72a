// What the two drivers of sparse/krylov_drivers.cl share: a problem's arrays on the device, the
// kernels' common arguments, and the results.
#pragma once

#include "array/typed_kernel.h"
#include "sparse/krylov_problem.h"

namespace gpur::sparse {

// The working memory of the systems that are solved concurrently.
struct KrylovScratch {
  MatrixRef vectors;     // x, p, r and q of each system
  MatrixRef basis;       // of GMRES
  MatrixRef hessenberg;  // the least-squares problem of GMRES; see sparse/krylov_gmres.cl
  MatrixRef states;
  MatrixRef reports;  // a column for each system: its status and its iteration count
};

class KrylovWorkspace {
 public:
  // The driver will multiply matrix k by scale_factors[k], or every matrix by a single factor.
  // `problem` must outlive the workspace.
  KrylovWorkspace(const KrylovProblem& problem, const std::vector<double>& scale_factors);

  Device& device() const { return problem_.b.device(); }
  DType type() const { return problem_.b.type(); }
  Size matrix_size() const { return problem_.matrix_size; }
  Size system_count() const { return problem_.system_count; }
  Size vector_stride() const { return round_up(matrix_size(), 16); }
  bool is_cg() const { return problem_.method == KrylovMethod::cg; }

  // The number of elements that one step reads, if its product reads `product_work`.
  Size estimate_step_work(Size product_work) const {
    return product_work + matrix_size() * (4 + restart_);
  }

  // For one system in one work-group.
  std::uint64_t get_scratch_bytes() const;

  // `group_count` is the number of work-groups that share a system, or 0 if each has its own.
  KrylovScratch allocate_scratch(Size concurrent_count, Size group_count) const;

  // `local_vector_length` is 0 if the vectors stay in global memory.
  Kernel& get_kernel(const char* name, Size local_size, Size local_vector_length) const;

  // PROBLEM_PARAMETERS. Each buffer adds to the cost of a launch, so those that only the start and
  // the end of a solve use are null unless `starts_or_ends`.
  Arguments make_arguments(const KrylovScratch& scratch, Size system, bool starts_or_ends) const;

  // Appends the downloaded final reports of the next systems.
  void record_reports(const std::vector<int>& reports);

  // Waits for the device. No kernel may be launched on the workspace afterwards.
  KrylovSolution read_solution() const;

 private:
  Size get_hessenberg_length(Size group_count) const {
    return restart_ * (6 + restart_ + group_count);
  }

  const KrylovProblem& problem_;
  Size restart_;
  MatrixRef b_, x_, residuals_, initial_guess_, weights_, matrix_exponents_;
  std::vector<SolverStatus> statuses_;
  std::vector<int> iterations_;
};

}  // namespace gpur::sparse
