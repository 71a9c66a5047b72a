// Converts R values to the arguments of a user's kernel, and checks them against its parameters.
#pragma once

#include <Rcpp/Lightest>
#include <vector>

#include "graph/array.h"
#include "runtime/program/user_kernel.h"

namespace gpur {

// The device of the first device vector in `arguments`, or else the current device.
Device& get_arguments_device(const Rcpp::List& arguments);

// Whether the pointer `parameter` can point to elements of `type`.
bool matches_pointee_type(const KernelParameter& parameter, DType type);

// For a parameter of a scalar or vector type.
ArgumentBinding make_value_binding(const UserKernel& kernel, const KernelParameter& parameter,
                                   SEXP x);

// For a pointer to local memory. `count` is a number of elements.
ArgumentBinding make_local_binding(const UserKernel& kernel, const KernelParameter& parameter,
                                   SEXP count);

// For a pointer to global or constant memory. A gpuR object must have the pointer's type. A
// host vector is converted to it, and cannot be an output.
Array convert_array_argument(const UserKernel& kernel, const KernelParameter& parameter, SEXP x,
                             bool is_output);

// Throws if writing back one of `outputs` would undo a kernel's writes to another.
void require_no_aliasing(const std::vector<SEXP>& outputs);

// The `elements` that a user's kernel has written. Logical ones may hold any int, and are
// normalized.
Array wrap_kernel_output(MatrixRef elements);

}  // namespace gpur
