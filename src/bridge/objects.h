// Creates gpuR objects, and converts between them and base R vectors.
#pragma once

#include <Rcpp/Lightest>
#include <vector>

#include "bridge/class_family.h"
#include "graph/array.h"

namespace gpur {

// Whether `x` is a gpuR object or an unclassed device vector.
bool is_device_object(SEXP x);

// Whether `x` has a gpuR class or its slots, or is a list that contains such a value at any depth.
bool contains_gpu_array(SEXP x);

// `x` as `type` on `device`. If that is null, a device vector stays on its device and host data
// goes to the current one. If `may_spill`, data that does not fit stays on the host.
Array move_to_device(SEXP x, DType type, Device* device, bool may_spill);

// The host vector that already holds the elements of `x`, or R_NilValue.
SEXP find_host_data(SEXP x);

// A new base R vector with the elements of `x`. options(gpuR.download) applies if `is_implicit`.
SEXP make_host_object(SEXP x, bool with_attributes, bool is_implicit);

// An unclassed device vector with the other attributes of `prototype`.
SEXP make_unclassed_object(const Array& array, SEXP prototype);

// The same as a gpuR object: a gpu* one if `family` is that, and otherwise a vcl* one.
SEXP make_gpu_object(const Array& array, SEXP prototype, ClassFamily family);

// A list of unclassed device vectors.
Rcpp::List make_device_vector_list(const std::vector<Array>& arrays);

// A copy of `x` that no write to another object can modify. Data on the host stays there.
SEXP copy_object(SEXP x);

}  // namespace gpur
