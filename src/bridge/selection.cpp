#include "bridge/selection.h"

#include <algorithm>
#include <climits>

#include "algorithms/exact_integers.h"
#include "algorithms/subset.h"
#include "bridge/altrep/anchor.h"
#include "bridge/altrep/view_aliasing.h"
#include "bridge/classes.h"
#include "bridge/dim.h"
#include "bridge/element_access.h"
#include "bridge/inplace.h"
#include "bridge/objects.h"
#include "bridge/operands.h"
#include "bridge/r_call.h"
#include "bridge/subscripts.h"
#include "bridge/views.h"
#include "graph/ops.h"
#include "runtime/error.h"

namespace gpur {
namespace {

bool is_matrix_subscript(SEXP x, SEXP i) {
  return Rf_isArray(x) && Rf_isMatrix(i) && (TYPEOF(i) == INTSXP || TYPEOF(i) == REALSXP) &&
         Rf_ncols(i) == Rf_length(Rf_getAttrib(x, R_DimSymbol));
}

void require_representable(const Selection& selection) {
  double length = 1;
  for (std::size_t axis = 0; axis < selection.subscripts.size(); ++axis) {
    const Size count = selection.subscripts[axis].count;
    length *= static_cast<double>(std::max<Size>(count, 1));
    if (count > INT_MAX || length > 0x1p62) {
      fail(error_code::index, "the selection is too large for an array, with ",
           format_extent(count, axis));
    }
  }
}

Selection resolve_selection(SEXP x, SEXP subscripts, Device& device) {
  const Shape shape = get_shape(x);
  if (Rf_xlength(subscripts) == 1) {
    SEXP i = VECTOR_ELT(subscripts, 0);
    return {shape.length(),
            {is_matrix_subscript(x, i) ? make_matrix_subscript(convert_operand(i, device), shape)
                                       : resolve_subscript(i, {shape.length()}, device)}};
  }
  Selection selection{shape.rank() == 1 ? Shape{shape.length(), 1} : shape, {}};
  const std::size_t rank = selection.source_shape.rank();
  if (static_cast<std::size_t>(Rf_xlength(subscripts)) != rank) {
    fail(error_code::index, "incorrect number of dimensions: ", Rf_xlength(subscripts),
         " subscripts for an array of rank ", rank);
  }
  selection.subscripts.reserve(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    selection.subscripts.push_back(
        resolve_subscript(VECTOR_ELT(subscripts, static_cast<R_xlen_t>(axis)),
                          {selection.source_shape[axis], axis}, device));
  }
  require_representable(selection);
  return selection;
}

void check_replacement(const Selection& selection, SEXP subscripts, Size length) {
  for (R_xlen_t k = 0; k < Rf_xlength(subscripts) && length > 1; ++k) {
    SEXP i = VECTOR_ELT(subscripts, k);
    if (selection.subscripts[k].has_na || (TYPEOF(i) == LGLSXP && has_na(i)))
      fail(error_code::index, "NAs are not allowed in subscripted assignments");
  }
  if (selection.get_extended_length() > R_XLEN_T_MAX) {
    fail(error_code::index, "a vector cannot grow to ", selection.get_extended_length(),
         " elements");
  }
  const Size count = selection.get_shape().length();
  if (count == 0) return;
  if (length == 0) fail(error_code::shape, "replacement has length zero");
  if (count % length == 0) return;
  const char* const message = "number of items to replace is not a multiple of replacement length";
  if (Rf_xlength(subscripts) > 1) fail(error_code::shape, message, ": ", count, " and ", length);
  warn(message);
}

// Whether subscripts of the view `x` become those of its parent by adding an offset.
bool has_parent_layout(SEXP x, SEXP subscripts, const IndexMap& index_map) {
  if (Rf_xlength(subscripts) > 1) return Rf_isMatrix(x) && Rf_nrows(x) == index_map.rows;
  return index_map.col_stride == index_map.rows && TYPEOF(VECTOR_ELT(subscripts, 0)) != LGLSXP;
}

void require_no_growth(SEXP x, Size length) {
  if (length <= Rf_xlength(x)) return;
  fail(error_code::index, "a view, or an object with a view, cannot grow from ", Rf_xlength(x),
       " to ", length, " elements. Assign into deepcopy(x) instead.");
}

// Whether `subscripts` need no names, and can be seen not to extend `x`.
bool are_within_bounds(SEXP x, SEXP subscripts) {
  SEXP i = VECTOR_ELT(subscripts, 0);
  for (R_xlen_t k = 0; k < Rf_xlength(subscripts); ++k) {
    if (Rf_isString(VECTOR_ELT(subscripts, k))) return false;
  }
  if (Rf_xlength(subscripts) > 1) return true;
  if (TYPEOF(i) == LGLSXP) return Rf_xlength(i) <= Rf_xlength(x);
  const auto are_bounded = [&](const auto* first) {
    const auto length = static_cast<double>(Rf_xlength(x));
    return std::all_of(first, first + Rf_xlength(i), [&](double k) { return k <= length; });
  };
  if (ALTREP(i) || Rf_isArray(i)) return false;
  return TYPEOF(i) == INTSXP ? are_bounded(INTEGER_RO(i))
                             : TYPEOF(i) == REALSXP && are_bounded(REAL_RO(i));
}

// Whether `x` is a gpuR vector or matrix on a device, which `rank` subscripts index as such.
bool is_plain_target(SEXP x, int rank) {
  const int dim_length = Rf_length(Rf_getAttrib(x, R_DimSymbol));
  return (rank == 1 ? dim_length != 1 : rank == 2 && dim_length == 2) && Rf_xlength(x) > 0 &&
         find_device_vector(x) != nullptr;
}

// The list of `rank` subscripts, or R_NilValue unless each is logical or numeric and has no dim.
SEXP list_plain_subscripts(int rank, SEXP i, SEXP j) {
  const auto is_plain = [](SEXP subscript) {
    const int type = TYPEOF(subscript);
    return (type == LGLSXP || type == INTSXP || type == REALSXP) && !Rf_isArray(subscript);
  };
  if (!is_plain(i) || (rank == 2 && !is_plain(j))) return R_NilValue;
  SEXP subscripts = Rf_allocVector(VECSXP, rank);
  SET_VECTOR_ELT(subscripts, 0, i);
  if (rank == 2) SET_VECTOR_ELT(subscripts, 1, j);
  return subscripts;
}

bool has_element_names(SEXP x) {
  return Rf_getAttrib(x, R_NamesSymbol) != R_NilValue ||
         Rf_getAttrib(x, R_DimNamesSymbol) != R_NilValue ||
         Rf_getAttrib(Rf_getAttrib(x, R_DimSymbol), R_NamesSymbol) != R_NilValue;
}

}  // namespace

SEXP extract_selection(SEXP x, SEXP subscripts) {
  const Array array = Rcpp::as<Array>(x);
  const Selection selection = resolve_selection(x, subscripts, array.device());
  const Rcpp::Shield<SEXP> result(make_device_vector(subset(array, selection)));
  if (Rf_xlength(subscripts) > 1) set_dim(result, selection.get_shape());
  return result;
}

SEXP try_extract_unnamed(SEXP x, int rank, SEXP i, SEXP j) {
  if (!is_plain_target(x, rank) || has_element_names(x)) return R_NilValue;
  const Rcpp::Shield<SEXP> subscripts(list_plain_subscripts(rank, i, j));
  if (Rf_isNull(subscripts)) return R_NilValue;
  if (SEXP element = read_scalar_element(x, subscripts); element != R_NilValue) return element;
  const Array array = Rcpp::as<Array>(x);
  const Array part = subset(array, resolve_selection(x, subscripts, array.device()));
  const Rcpp::Shield<SEXP> result(make_device_vector(part));
  if (part.length() == 1) return make_host_object(result, false, false);
  if (rank == 2 && part.rows() != 1 && part.cols() != 1) set_dim(result, part.shape());
  set_class(result, get_class_family(x));
  return result;
}

Array replace_selection(SEXP x, SEXP subscripts, SEXP value) {
  const std::vector<Array> operands = preserve_integers(convert_operands({x, value}));
  Device& device = operands[0].device();
  SEXP i = VECTOR_ELT(subscripts, 0);
  if (Rf_xlength(subscripts) == 1 && TYPEOF(i) == LGLSXP && operands[1].length() == 1 &&
      Rf_xlength(i) > 0 && Rf_xlength(i) <= operands[0].length()) {
    return replace_where(operands[0], convert_operand(i, device), operands[1]);
  }
  const Selection selection = resolve_selection(x, subscripts, device);
  check_replacement(selection, subscripts, operands[1].length());
  return replace_subset(operands[0], selection, operands[1], is_spillable_object(x));
}

SEXP try_replace_within_bounds(SEXP x, SEXP subscripts, SEXP value) {
  if (TYPEOF(x) == CPLXSXP || Rf_xlength(x) == 0 || value == R_NilValue ||
      !are_within_bounds(x, subscripts)) {
    return R_NilValue;
  }
  try {
    return make_gpu_object(replace_selection(x, subscripts, value), x,
                           std::max(get_class_family(x), get_class_family(value)));
  } catch (const Error& error) {
    if (!error.is(error_code::precision)) throw;
    return R_NilValue;
  }
}

SEXP try_replace_unaliased(SEXP x, int rank, SEXP i, SEXP j, SEXP value) {
  if (!is_plain_target(x, rank) || !is_supported_array(value) || get_anchor(x) != R_NilValue ||
      find_view(x) != R_NilValue) {
    return R_NilValue;
  }
  const Rcpp::Shield<SEXP> subscripts(list_plain_subscripts(rank, i, j));
  return Rf_isNull(subscripts) ? R_NilValue : try_replace_within_bounds(x, subscripts, value);
}

void replace_selection_in_place(SEXP x, SEXP subscripts, SEXP value) {
  const std::optional<ViewLocation> location = get_view_location(x);
  const std::vector<Array> operands = convert_operands({location ? location->parent : x, value});
  const Array values = cast(operands[1], operands[0].type());
  if (!location || !has_parent_layout(x, subscripts, location->index_map)) {
    const Rcpp::Shield<SEXP> converted(make_device_vector(values));
    const Array result = replace_selection(x, subscripts, converted);
    require_no_growth(x, result.length());
    overwrite(x, result);
    return;
  }
  Selection selection = resolve_selection(x, subscripts, values.device());
  check_replacement(selection, subscripts, values.length());
  require_no_growth(x, selection.get_extended_length());
  selection.subscripts[0].first += location->index_map.offset;
  selection.source_shape = {location->index_map.col_stride, selection.source_shape.cols()};
  overwrite(location->parent,
            replace_subset(operands[0], selection, values, is_spillable_object(x)));
}

}  // namespace gpur
