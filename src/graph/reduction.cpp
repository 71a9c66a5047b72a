#include "graph/reduction.h"

#include "graph/indexing.h"
#include "runtime/error.h"

namespace gpur {
namespace {

bool is_logical(Reduction reduction) {
  return reduction == Reduction::any || reduction == Reduction::all;
}

bool yields_index(Reduction reduction) {
  return reduction == Reduction::first_min || reduction == Reduction::first_max ||
         reduction == Reduction::last_max;
}

bool compares_elements(Reduction reduction) {
  return reduction == Reduction::min || reduction == Reduction::max ||
         reduction == Reduction::range || yields_index(reduction);
}

bool accepts_complex(Reduction reduction) {
  return reduction == Reduction::sum || reduction == Reduction::mean ||
         reduction == Reduction::product || reduction == Reduction::norm;
}

DType get_input_dtype(Reduction reduction, const Array& x) {
  if (is_logical(reduction)) return DType::logical;
  if (is_complex(x.type()) && !accepts_complex(reduction)) {
    fail(error_code::type, "invalid 'type' (complex) of argument");
  }
  const bool accepts_integers = compares_elements(reduction) || reduction == Reduction::sum;
  return is_floating(x.type()) || accepts_integers ? x.type() : get_default_real_dtype(x.device());
}

}  // namespace

Size count_results(Reduction reduction) {
  constexpr Size moment_count = static_cast<Size>(Moment::standard_deviation) + 1;
  if (reduction == Reduction::moments || reduction == Reduction::scaled_moments)
    return moment_count;
  return reduction == Reduction::range ? 2 : 1;
}

DType get_reduction_dtype(Reduction reduction, DType input_type) {
  if (is_logical(reduction)) return DType::logical;
  if (yields_index(reduction) || (reduction == Reduction::sum && !is_floating(input_type))) {
    return DType::index;
  }
  if (reduction == Reduction::norm) return to_real_dtype(input_type);
  return promote_types(input_type, DType::integer);
}

Array reduce(Reduction reduction, const Array& x, std::size_t axis, bool na_rm) {
  const Shape& shape = x.shape();
  if (axis >= shape.rank()) {
    fail(error_code::internal, "cannot reduce axis ", axis, " of an array of rank ", shape.rank());
  }
  Array input = cast(x, get_input_dtype(reduction, x));
  const DType type = get_reduction_dtype(reduction, input.type());

  std::vector<Size> extents(shape.begin(), shape.begin() + axis);
  extents.insert(extents.end(), shape.begin() + axis + 1, shape.end());
  if (count_results(reduction) > 1) extents.push_back(count_results(reduction));
  Shape result_shape(extents);
  if (result_shape.length() == 0) return make_constant(x.device(), type, 0.0, result_shape);

  // The kernel reduces the columns or the rows of a matrix, so a middle axis moves to the front.
  const Size inner = shape.multiply_extents(0, axis), reduced = shape[axis];
  const Size outer = shape.multiply_extents(axis + 1, shape.rank());
  const bool reduces_rows = inner > 1 && outer == 1;
  if (inner > 1 && outer > 1) {
    input = permute_axes(input.reshape({inner, reduced, outer}), {1, 0, 2});
  }
  input = input.reshape(reduces_rows ? Shape{inner, reduced} : Shape{reduced, inner * outer});
  return make_node(x.device(), type, std::move(result_shape),
                   op::Reduce{reduction, reduces_rows ? 1 : 0, na_rm}, {input});
}

Array get_moment(const Array& moments, Moment moment) {
  const Size length = moments.length() / count_results(Reduction::moments);
  return slice(moments, static_cast<Size>(moment) * length, length);
}

}  // namespace gpur
