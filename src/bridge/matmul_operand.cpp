#include "bridge/matmul_operand.h"

#include <algorithm>
#include <climits>

#include "bridge/altrep/device_vector.h"
#include "bridge/dim.h"
#include "bridge/host_vector.h"
#include "runtime/error.h"

namespace gpur {
namespace {

void orient_vectors(MatmulOperand& x, MatmulOperand& y) {
  const bool is_crossprod = x.outer_axis == 1, is_tcrossprod = y.outer_axis == 0;
  if (y.is_matrix()) {
    if (!x.is_matrix()) x.conform_to(y, !is_crossprod);
  } else if (x.is_matrix() && !is_tcrossprod) {
    y.conform_to(x, true);
  } else if (x.is_matrix()) {
    x.outer_size == 1 ? y.set_unit_outer_size() : y.set_unit_inner_size();
  } else {
    is_tcrossprod ? x.set_unit_inner_size() : x.set_unit_outer_size();
    x.inner_size == 1 ? y.set_unit_inner_size() : y.set_unit_outer_size();
  }
}

// Each operand supplies the dimnames of its outer axis, and the name of that axis.
void set_matmul_dimnames(SEXP result, const MatmulOperand& x, const MatmulOperand& y) {
  const Rcpp::Shield<SEXP> dimnames(Rf_allocVector(VECSXP, 2));
  const Rcpp::Shield<SEXP> axis_names(Rf_allocVector(STRSXP, 2));
  for (int axis = 0; axis < 2; ++axis) {
    const MatmulOperand& operand = axis == 0 ? x : y;
    SEXP operand_dimnames = operand.dimnames;
    if (operand_dimnames == R_NilValue) continue;
    SET_VECTOR_ELT(dimnames, axis, VECTOR_ELT(operand_dimnames, operand.outer_axis));
    SEXP operand_axis_names = Rf_getAttrib(operand_dimnames, R_NamesSymbol);
    if (operand_axis_names == R_NilValue) continue;
    SET_STRING_ELT(axis_names, axis, STRING_ELT(operand_axis_names, operand.outer_axis));
    Rf_setAttrib(dimnames, R_NamesSymbol, axis_names);
  }
  if (VECTOR_ELT(dimnames, 0) != R_NilValue || VECTOR_ELT(dimnames, 1) != R_NilValue) {
    Rf_setAttrib(result, R_DimNamesSymbol, dimnames);
  }
}

}  // namespace

MatmulOperand::MatmulOperand(SEXP operand, int axis)
    : x(operand),
      dim(Rf_getAttrib(operand, TYPEOF(operand) == S4SXP ? Rf_install("Dim") : R_DimSymbol)),
      dimnames(Rf_getAttrib(operand,
                            TYPEOF(operand) == S4SXP ? Rf_install("Dimnames") : R_DimNamesSymbol)),
      outer_axis(axis),
      length(Rf_xlength(operand)) {
  if (!is_matrix()) return;
  outer_size = INTEGER(dim)[outer_axis];
  inner_size = INTEGER(dim)[1 - outer_axis];
}

void MatmulOperand::conform_to(const MatmulOperand& matrix, bool allows_unit_inner_size) {
  if (length == matrix.inner_size) {
    set_unit_outer_size();
  } else if (matrix.inner_size == 1 && allows_unit_inner_size) {
    set_unit_inner_size();
  }
}

std::string MatmulOperand::format_shape() const {
  if (!is_matrix()) return str_cat("a vector of length ", length);
  return outer_axis == 0 ? str_cat(outer_size, " x ", inner_size)
                         : str_cat(inner_size, " x ", outer_size);
}

std::pair<MatmulOperand, MatmulOperand> resolve_matmul_shapes(std::string_view operation, SEXP x,
                                                              SEXP y) {
  MatmulOperand left(x, operation == "crossprod" ? 1 : 0),
      right(y, operation == "tcrossprod" ? 0 : 1);
  orient_vectors(left, right);
  if (left.inner_size != right.inner_size) {
    fail(error_code::shape, "non-conformable arguments: ", left.format_shape(), " and ",
         right.format_shape());
  }
  if (std::max(left.outer_size, right.outer_size) > INT_MAX) {
    fail(error_code::shape, "a matrix cannot have the dimensions ", left.outer_size, " x ",
         right.outer_size);
  }
  return {left, right};
}

SEXP make_matmul_result(const Array& product, const MatmulOperand& left, const MatmulOperand& right,
                        ClassFamily family) {
  const bool is_scalar = product.length() == 1;
  const Rcpp::Shield<SEXP> result(is_scalar ? download_to_host_vector(product)
                                            : make_device_vector(product));
  set_dim(result, {left.outer_size, right.outer_size});
  set_matmul_dimnames(result, left, right);
  if (!is_scalar) set_class(result, family);
  return result;
}

}  // namespace gpur
