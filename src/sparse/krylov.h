// Conjugate gradients and restarted GMRES. The recurrences and the convergence test run on the
// device, so the results do not depend on when the host polls the status.
#pragma once

#include "sparse/krylov_problem.h"
#include "sparse/matrix.h"

namespace gpur::sparse {

KrylovSolution solve(const LinearOperator& apply, const KrylovProblem& problem);
KrylovSolution solve(const MatrixRef& dense, const KrylovProblem& problem);

// `a` holds one matrix, or one for each system.
KrylovSolution solve(const CsrMatrix& a, const KrylovProblem& problem);

}  // namespace gpur::sparse
