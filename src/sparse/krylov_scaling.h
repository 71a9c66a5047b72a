// Repeats a failed solve with the matrix and the preconditioner scaled, if either is extreme. The
// scales are not read beforehand, so a solve that converges needs no extra pass.
#pragma once

#include "sparse/krylov_workspace.h"

namespace gpur::sparse {

// Solves with matrix k multiplied by scale_factors[k]. A single factor applies to every matrix.
using KrylovDriver =
    std::function<void(KrylovWorkspace&, const std::vector<double>& scale_factors)>;

// `sample_values` returns, for each distinct matrix, a column of values that have its scale.
KrylovSolution solve_with_rescaling(const KrylovProblem& problem,
                                    const std::function<Array()>& sample_values,
                                    const KrylovDriver& run_driver);

// The product of `apply` with a fixed vector of magnitude about 1.
Array probe_operator(const LinearOperator& apply, const KrylovProblem& problem);

// `apply` multiplied by `factor`, a power of two.
LinearOperator scale_operator(const LinearOperator& apply, double factor);

}  // namespace gpur::sparse
