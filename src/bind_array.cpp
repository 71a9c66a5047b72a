// Creation, conversion and rearrangement of arrays. The R code sets the attributes of an Array.
#include "algorithms/axis_permutation.h"
#include "algorithms/concatenate.h"
#include "algorithms/exact_integers.h"
#include "algorithms/repeat.h"
#include "bridge/classes.h"
#include "bridge/dim.h"
#include "bridge/fallback/placement.h"
#include "bridge/host_vector.h"
#include "bridge/objects.h"
#include "exec/scheduler.h"
#include "gpuR_types.h"

using namespace gpur;

// See move_to_device(). A `context` of 0 selects no device.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_to_device(SEXP x, gpur::DType type, int context, bool may_spill = false) {
  return move_to_device(x, type, context == 0 ? nullptr : &find_context_device(context), may_spill);
}

// The base R vector `x` on the host device.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_to_host_device(SEXP x, bool uses_float) {
  return upload_host_vector(x, get_host_device(), get_transfer_dtype(x, uses_float));
}

// `x` as an operation with `other` would convert it: on its device, and in its precision.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_to_device_like(SEXP x, SEXP other) {
  return is_device_object(other) ? convert_operands({other, x})[1] : Rcpp::as<Array>(x);
}

// `values` as unclassed device vectors, converted as the operands of one operation.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_upload_operands(Rcpp::List values) {
  return make_device_vector_list(convert_operand_list(values));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_to_host(SEXP x, bool with_attributes, bool implicit) {
  return make_host_object(x, with_attributes, implicit);
}

// The result is for reading only. It may have any attributes or none, so read it with .subset().
// [[Rcpp::export(rng = false)]]
SEXP cpp_get_host_copy(SEXP x) { return find_host_data(x); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_remove_class(SEXP x) { return make_unclassed_object(Rcpp::as<Array>(x), x); }

// `x` in the class family of `family_source`; see parse_class_family().
// [[Rcpp::export(rng = false)]]
SEXP cpp_set_class(SEXP x, SEXP family_source) {
  return make_gpu_object(Rcpp::as<Array>(x), x, parse_class_family(family_source));
}

// cpp_set_class() after setting `attributes`, or NULL unless `x` is a device vector for which the
// result has a gpuR class.
// [[Rcpp::export(rng = false)]]
SEXP cpp_try_new_object(SEXP x, SEXP family_source, SEXP attributes) {
  if (find_device_vector(x) == nullptr) return R_NilValue;
  const Rcpp::Shield<SEXP> result(make_unclassed_object(Rcpp::as<Array>(x), x));
  set_attributes(result, attributes);
  if (!is_supported_array(result)) return R_NilValue;
  set_class(result, parse_class_family(family_source) == ClassFamily::gpu ? ClassFamily::gpu
                                                                          : ClassFamily::vcl);
  return result;
}

// `x` with all the attributes of `prototype`, in the class family of `family_source`.
// [[Rcpp::export(rng = false)]]
SEXP cpp_copy_attributes(gpur::Array x, SEXP prototype, SEXP family_source) {
  return make_gpu_object(x, prototype, get_class_family(family_source));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_copy_object(SEXP x) { return copy_object(x); }

// [[Rcpp::export(rng = false)]]
bool cpp_is_supported(SEXP x) { return is_supported_operand(x); }

// [[Rcpp::export(rng = false)]]
bool cpp_is_supported_array(SEXP x) { return is_supported_array(x); }

// length(), NROW() and NCOL() of a vector or matrix. Those search every class of a gpuR object for
// an S3 method, which costs as much as a small operation.
// [[Rcpp::export(rng = false)]]
SEXP cpp_length(SEXP x) { return wrap_count(Rf_xlength(x)); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_nrow(SEXP x) { return wrap_count(get_shape(x).rows()); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_ncol(SEXP x) { return wrap_count(get_shape(x).cols()); }

// Whether `x` is a supported device vector or gpuR object, with at least one element.
// [[Rcpp::export(rng = false)]]
bool cpp_is_reducible(SEXP x) {
  return is_device_object(x) && is_supported_array(x) && Rf_xlength(x) > 0;
}

// [[Rcpp::export(rng = false)]]
bool cpp_is_device(SEXP x) { return is_device_object(x); }

// [[Rcpp::export(rng = false)]]
bool cpp_contains_gpu_array(SEXP x) { return contains_gpu_array(x); }

// [[Rcpp::export(rng = false)]]
std::string cpp_get_dtype(SEXP x) { return get_dtype_name(get_dtype(x)); }

// The name of the device of `x`, or NULL unless `x` is a device vector.
// [[Rcpp::export(rng = false)]]
SEXP cpp_get_device_name(SEXP x) {
  SEXP vector = find_device_vector(x);
  return vector == nullptr ? R_NilValue : Rcpp::wrap(get_device(vector).info().name);
}

// Enqueues the evaluation of a lazy array, and does not wait for it.
// [[Rcpp::export(rng = false)]]
void cpp_evaluate(gpur::Array x) { materialize(x, device_only); }

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_cast(gpur::Array x, gpur::DType type) { return cast(x, type); }

// `x`, as an array of `from_dim`, repeated along its axes of extent 1 to fill `to_dim`.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_broadcast(gpur::Array x, const std::vector<gpur::Size>& from_dim,
                          const std::vector<gpur::Size>& to_dim) {
  return broadcast(x.reshape(Shape(from_dim)), Shape(to_dim));
}

// `values`, as an operand of `x`, along the 1-based `margins` of an array in the shape of `x`.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_broadcast_margins(SEXP values, SEXP x, const std::vector<int>& margins) {
  const Shape shape = get_shape(x);
  return broadcast_margins(cpp_to_device_like(values, x), shape,
                           convert_axes(margins, shape.rank()));
}

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_recycle(gpur::Array x, gpur::Size length) { return recycle(x, length); }

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_transpose(gpur::Array x, gpur::Size rows, gpur::Size cols) {
  return transpose(x.reshape({rows, cols}));
}

// `x`, as an array of `dim`, with its axes in the 1-based order `axes`.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_permute_axes(gpur::Array x, const std::vector<gpur::Size>& dim,
                             const std::vector<int>& axes) {
  return permute_coalesced(x.reshape(Shape(dim)), convert_axes(axes, dim.size()));
}

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_repeat_each(gpur::Array x, SEXP times) {
  return repeat_each(x, convert_operand(times, x.device()));
}

// Recycles each of `parts` to its length in `lengths`, and binds the rows of the results as
// matrices of `cols` columns. NULL parts are skipped.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_concatenate(Rcpp::List parts, std::vector<gpur::Size> lengths, gpur::Size cols) {
  std::vector<SEXP> operands;
  for (R_xlen_t k = 0; k < parts.size(); ++k) {
    if (Rf_isNull(parts[k])) continue;
    lengths.at(operands.size()) = lengths.at(k);
    operands.push_back(parts[k]);
  }
  std::vector<Array> arrays = preserve_integers(convert_operands(operands));
  for (std::size_t k = 0; k < arrays.size(); ++k) arrays[k] = recycle(arrays[k], lengths[k]);
  return concatenate_rows(arrays, cols, is_spillable_object(parts));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_expand_kronecker_operands(SEXP x, SEXP y, const std::vector<gpur::Size>& x_dim,
                                         const std::vector<gpur::Size>& y_dim) {
  const std::vector<Array> arrays = preserve_integers(convert_operands({x, y}), "*");
  const auto [left, right] =
      make_kronecker_operands(arrays[0].reshape(Shape(x_dim)), arrays[1].reshape(Shape(y_dim)));
  return make_device_vector_list({left, right});
}
