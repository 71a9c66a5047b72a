#include "bridge/subscripts.h"

#include <algorithm>
#include <cmath>

#include "array/na.h"
#include "array/transfer.h"
#include "bridge/altrep/coherence.h"
#include "bridge/altrep/device_vector.h"
#include "bridge/host_vector.h"
#include "bridge/operands.h"
#include "exec/download.h"
#include "primitives/copy.h"
#include "runtime/error.h"

namespace gpur {
namespace {

// No vector is longer, so clamping to this changes no result, and sums of subscripts cannot
// overflow.
constexpr double max_subscript = 0x1p61;

// The host resolves masks of these lengths sooner than the launches and the wait that would do so
// on the device.
constexpr Size max_host_mask_length = 2048, max_downloaded_mask_length = 64;

// `i`, or its elements on the host if it is a short mask on a device.
SEXP download_if_short(SEXP i) {
  SEXP vector = TYPEOF(i) == LGLSXP ? find_device_vector(i) : nullptr;
  if (vector == nullptr || Rf_xlength(i) > max_downloaded_mask_length) return i;
  const Array array = get_array(vector);
  return has_current_host_copy(vector) ? get_host_copy(vector) : download_to_host_vector(array);
}

Size truncate_subscript(int subscript) { return subscript == na_integer ? na_index : subscript; }
Size truncate_subscript(double subscript) {
  if (!std::isfinite(subscript)) return na_index;
  return static_cast<Size>(std::clamp(subscript, -max_subscript, max_subscript));
}

Size get_subscript_element(SEXP i, Size k) {
  return TYPEOF(i) == REALSXP ? truncate_subscript(REAL_ELT(i, k))
                              : truncate_subscript(INTEGER_ELT(i, k));
}

// R stores from:to as its length, first element and step, until its data pointer is requested.
bool is_compact_sequence(SEXP i, Size first, Size step) {
  if (!ALTREP(i) || DATAPTR_OR_NULL(i) != nullptr) return false;
  SEXP state = R_altrep_data1(i);
  const int sortedness = TYPEOF(i) == REALSXP ? REAL_IS_SORTED(i) : INTEGER_IS_SORTED(i);
  return KNOWN_SORTED(sortedness) && TYPEOF(state) == REALSXP && Rf_xlength(state) == 3 &&
         get_subscript_element(state, 0) == Rf_xlength(i) &&
         get_subscript_element(state, 1) == first && get_subscript_element(state, 2) == step;
}

// Calls `visit` on the elements of a host vector, truncated, for as long as it returns true.
template <class Visit>
bool all_subscript_elements(SEXP i, const Visit& visit) {
  const Size count = Rf_xlength(i);
  const auto visit_all = [&](const auto* first) {
    return std::all_of(first, first + count,
                       [&](auto index) { return visit(truncate_subscript(index)); });
  };
  const void* data = get_readonly_data(i);
  return TYPEOF(i) == REALSXP ? visit_all(static_cast<const double*>(data))
                              : visit_all(static_cast<const int*>(data));
}

std::optional<Subscript> find_range_subscript(SEXP i, Size extent, Device& device) {
  const Size count = Rf_xlength(i);
  if (count == 0) return Subscript{};
  const Size first = get_subscript_element(i, 0);
  const Size second = get_subscript_element(i, std::min<Size>(count - 1, 1));
  if (first == na_index || second == na_index) return std::nullopt;
  const Size step = count > 1 ? second - first : 1;
  Size previous = first - step;
  const auto continues_range = [&](Size index) { return index == (previous += step); };
  if (!is_compact_sequence(i, first, step) && !all_subscript_elements(i, continues_range))
    return std::nullopt;
  return make_range_subscript(device, first, step, count, extent);
}

Subscript resolve_numeric_subscript(SEXP i, Size extent, Device& device) {
  if (find_device_vector(i) != nullptr) {
    const Array subscripts = convert_operand(i, device);
    return make_numeric_subscript(subscripts, summarize_indices(subscripts, extent), extent);
  }
  if (auto range = find_range_subscript(i, extent, device)) return *range;
  const IndexSummary summary =
      summarize_host_indices(extent, [&](const auto& visit) { all_subscript_elements(i, visit); });
  if (TYPEOF(i) == INTSXP)
    return make_numeric_subscript(upload_host_vector(i, device, DType::integer), summary, extent);

  // Doubles are uploaded as integers, which a device without fp64 can read too.
  const auto indices = std::make_shared<HostArray>(DType::index, Rf_xlength(i));
  auto* next = static_cast<Size*>(indices->at(0));
  all_subscript_elements(i, [&](Size index) {
    *next++ = index;
    return true;
  });
  return make_numeric_subscript(upload_elements(indices, device), summary, extent);
}

// The numeric subscript that selects what the host vector `mask` does.
SEXP list_selected(SEXP mask) {
  std::vector<int> selected;
  int subscript = 0;
  all_subscript_elements(mask, [&](Size value) {
    ++subscript;
    if (value != 0) selected.push_back(value == na_index ? na_integer : subscript);
    return true;
  });
  return Rcpp::wrap(selected);
}

Subscript resolve_mask(SEXP i, const Axis& axis, Device& device) {
  const Size length = Rf_xlength(i);
  if (axis.index && length > axis.extent) {
    fail(error_code::index, "(subscript) logical subscript too long: it has ", length,
         " elements, for ", format_extent(axis.extent, *axis.index));
  }
  if (find_device_vector(i) == nullptr && length > 0 && length <= axis.extent) {
    const Size first = *static_cast<const int*>(get_readonly_data(i));
    if (all_subscript_elements(i, [&](Size index) { return index == first; })) {
      return Subscript::all(first == 0 ? 0 : axis.extent);
    }
    if (length == axis.extent && length <= max_host_mask_length) {
      return resolve_numeric_subscript(Rcpp::Shield<SEXP>(list_selected(i)), axis.extent, device);
    }
  }
  return make_mask_subscript(convert_operand(i, device), axis.extent);
}

}  // namespace

Subscript resolve_subscript(SEXP subscripts, const Axis& axis, Device& device) {
  if (subscripts == R_NilValue) return Subscript::all(axis.extent);
  const Rcpp::Shield<SEXP> i(download_if_short(subscripts));
  if (TYPEOF(i) == LGLSXP) return resolve_mask(i, axis, device);
  if (TYPEOF(i) != INTSXP && TYPEOF(i) != REALSXP) {
    fail(error_code::index, "invalid subscript type '", Rf_type2char(TYPEOF(i)), "'");
  }
  Subscript subscript = resolve_numeric_subscript(i, axis.extent, device);
  if (axis.index && subscript.max_index > 0) {
    fail_out_of_bounds(subscript.max_index, axis.extent, *axis.index);
  }
  return subscript;
}

bool has_na(SEXP logicals) {
  const Rcpp::Shield<SEXP> mask(download_if_short(logicals));
  if (SEXP vector = find_device_vector(mask)) return summarize_indices(get_array(vector), 1).has_na;
  return !all_subscript_elements(mask, [](Size index) { return index != na_index; });
}

std::optional<Size> get_scalar_index(SEXP i, Size extent) {
  const bool number = TYPEOF(i) == INTSXP || TYPEOF(i) == REALSXP;
  if (!number || Rf_xlength(i) != 1 || find_device_vector(i) != nullptr) return std::nullopt;
  const Size subscript = get_subscript_element(i, 0);
  if (subscript < 1 || subscript > extent) return std::nullopt;
  return subscript - 1;
}

}  // namespace gpur
