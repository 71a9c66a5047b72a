// Subscripts, replacement and other reads by index.
#include "algorithms/subset.h"
#include "bridge/altrep/lazy_names.h"
#include "bridge/dim.h"
#include "bridge/element_access.h"
#include "bridge/fallback/placement.h"
#include "bridge/selection.h"
#include "gpuR_types.h"
#include "graph/ops.h"
#include "primitives/copy.h"

using namespace gpur;

// [[Rcpp::export(rng = false)]]
SEXP cpp_get_element(SEXP x, SEXP subscripts) { return read_scalar_element(x, subscripts); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_try_extract_unnamed(SEXP x, int rank, SEXP i, SEXP j) {
  return try_extract_unnamed(x, rank, i, j);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_try_replace_unaliased(SEXP x, int rank, SEXP i, SEXP j, SEXP value) {
  return try_replace_unaliased(x, rank, i, j, value);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_subset(SEXP x, SEXP subscripts) { return extract_selection(x, subscripts); }

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_replace(SEXP x, SEXP subscripts, SEXP value) {
  return replace_selection(x, subscripts, value);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_try_replace(SEXP x, SEXP subscripts, SEXP value) {
  return try_replace_within_bounds(x, subscripts, value);
}

// [[Rcpp::export(rng = false)]]
void cpp_replace_in_place(SEXP x, SEXP subscripts, SEXP value) {
  replace_selection_in_place(x, subscripts, value);
}

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_resize(gpur::Array x, gpur::Size length) { return resize(x, length); }

// `length` elements of `x`, from the 0-based index `start`.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_slice(gpur::Array x, gpur::Size start, gpur::Size length) {
  return slice(x, start, length);
}

// The first `block_dim` elements along each axis of `x`, as an array of `dim`.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_leading_block(gpur::Array x, const std::vector<gpur::Size>& dim,
                              const std::vector<gpur::Size>& block_dim) {
  return slice_block(x.reshape(Shape(dim)), std::vector<Size>(dim.size()), Shape(block_dim));
}

// The diagonal over the first two axes of `x`, as an array of `dim`.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_diagonal(gpur::Array x, const std::vector<gpur::Size>& dim) {
  return diagonal(x.reshape(Shape(dim)));
}

// The index within the 1-based `margins` of each element of an array of `dim`, counted from
// `first`. The result is integer, on the device of `prototype`.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_axis_indices(SEXP prototype, const std::vector<gpur::Size>& dim,
                             const std::vector<int>& margins, gpur::Size first) {
  Device& device = find_device_vector(prototype) != nullptr ? Rcpp::as<Array>(prototype).device()
                                                            : get_default_device();
  const Shape shape(dim);
  const std::vector<Size> strides = get_margin_strides(shape, convert_axes(margins, dim.size()));
  return cast(strided_iota(device, shape, first, strides), DType::integer);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_make_lazy_names(SEXP labels, gpur::Array indices) {
  return make_lazy_names(labels, indices);
}
