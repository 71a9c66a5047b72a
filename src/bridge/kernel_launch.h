// gpuKernel(): describes a user's kernel, and launches it on column-major data.
#pragma once

#include <Rcpp/Lightest>

#include "runtime/program/user_kernel.h"

namespace gpur {

// The `signature`, and for the parameters their `names`, their `declarations` and what each
// `takes`: the name of an element type, "value" or "other".
Rcpp::List describe_user_kernel(const UserKernel& kernel);

// Writes to the output `arguments` by reference. `global` and `local` are work sizes, or NULL.
void launch_user_kernel(UserKernel& kernel, const Rcpp::List& arguments, SEXP global, SEXP local);

}  // namespace gpur
