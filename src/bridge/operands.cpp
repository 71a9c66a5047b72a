#include "bridge/operands.h"

#include <algorithm>
#include <optional>

#include "bridge/borrowed_operands.h"
#include "bridge/class_family.h"
#include "bridge/dim.h"
#include "bridge/fallback/placement.h"
#include "bridge/host_vector.h"
#include "bridge/upload_cache.h"
#include "graph/ops.h"
#include "runtime/error.h"

namespace gpur {
namespace {

// In an operation on a gpu* object, a large host operand stays on the host until it is planned.
Array upload_operand(SEXP x, const std::vector<SEXP>& operands, Device& device, DType type) {
  if (SEXP vector = find_device_vector(x); vector != nullptr && &get_device(vector) == &device) {
    return cast(get_array(vector), type);
  }
  if (Rf_xlength(x) <= 1 || device.is_host() ||
      std::none_of(operands.begin(), operands.end(), is_spillable_object)) {
    return upload_host_vector(x, device, type);
  }
  const bool is_large = get_byte_size(type, Rf_xlength(x)) > device.memory().limit_bytes() / 8;
  const Array array = is_large ? make_host_resident_array(x, device, type)
                               : upload_with_host_fallback(x, device, type);
  if (borrows_from(array, x)) register_borrowed_operand(array);
  return array;
}

Device& get_operands_device(const std::vector<SEXP>& operands) {
  for (SEXP x : operands) {
    SEXP vector = find_device_vector(x);
    if (vector != nullptr && !get_handle(vector).is_ordinary)
      return place_device(get_device(vector));
  }
  for (SEXP x : operands) {
    if (const auto cached = find_last_upload(x)) return place_device(cached->device());
  }
  return get_default_device();
}

// An ordinary vector takes the device and the precision of the other operands, wherever it is.
bool is_host_operand(SEXP x) {
  if (Rf_isObject(x) && get_class_family(x) != ClassFamily::none) return false;
  SEXP vector = find_device_vector(x);
  return vector == nullptr || get_handle(vector).is_ordinary;
}

// The common case, in which no device or precision has to be chosen. On failure `arrays` is empty.
bool try_convert_device_vectors(const std::vector<SEXP>& values, std::vector<Array>& arrays) {
  if (!std::all_of(values.begin(), values.end(), [](SEXP x) { return ALTREP(x); })) return false;
  for (SEXP x : values) {
    if (!arrays.empty() && x == values[arrays.size() - 1]) {
      arrays.push_back(arrays.back());  // get_array() may hash a host copy
      continue;
    }
    SEXP vector = find_device_vector(x);
    if (vector == nullptr || get_handle(vector).is_ordinary) {
      arrays.clear();
      return false;
    }
    arrays.push_back(place_operand(get_array(vector).reshape(get_shape(x))));
    require_same_device(arrays.front().device(), arrays.back().device());
  }
  return true;
}

}  // namespace

bool is_supported_array(SEXP x) {
  return has_supported_sexptype(x) && (!Rf_isObject(x) || get_class_family(x) != ClassFamily::none);
}

bool is_supported_operand(SEXP x) {
  return is_supported_array(x) && (Rf_isMatrix(x) || !Rf_isArray(x));
}

std::vector<Array> convert_operands(const std::vector<SEXP>& values) {
  std::vector<Array> arrays;
  arrays.reserve(values.size());
  if (try_convert_device_vectors(values, arrays)) return arrays;
  Device& device = get_operands_device(values);
  std::vector<std::optional<Array>> device_operands(values.size());
  DType widest_type = DType::logical;
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (is_host_operand(values[k])) continue;
    const bool is_repeated = k > 0 && values[k] == values[k - 1];
    const Array array =
        is_repeated ? device_operands[k - 1].value() : convert_operand(values[k], device);
    widest_type = promote_types(widest_type, array.type());
    device_operands[k] = array;
  }
  const bool uses_float =
      is_single(is_floating(widest_type) ? widest_type : get_default_real_dtype(device));
  for (std::size_t k = 0; k < values.size(); ++k) {
    SEXP x = values[k];
    const DType type = get_transfer_dtype(x, uses_float);
    const std::optional<Array>& converted = device_operands[k];
    arrays.push_back(converted ? *converted
                               : upload_operand(x, values, device, type).reshape(get_shape(x)));
  }
  return arrays;
}

std::vector<Array> convert_operand_list(const Rcpp::List& values) {
  return convert_operands(std::vector<SEXP>(values.begin(), values.end()));
}

Array convert_operand(SEXP x, Device& device) {
  SEXP vector = forced_device != nullptr ? find_device_vector(x) : nullptr;
  const Array array = vector != nullptr ? place_operand(get_array(vector)) : read_object(x, device);
  require_same_device(device, array.device());
  return array.reshape(get_shape(x));
}

SpillPolicy get_spill_policy(const std::vector<SEXP>& operands) {
  SpillPolicy policy = device_or_host;
  for (SEXP x : operands) {
    const ClassFamily family = get_class_family(x);
    if (family == ClassFamily::gpu) policy.may_spill_inputs = true;
    if (family == ClassFamily::vcl) policy.may_spill_result = false;
  }
  return policy;
}

}  // namespace gpur

template <>
gpur::Array Rcpp::as(SEXP x) {
  SEXP vector = gpur::find_device_vector(x);
  if (vector == nullptr || gpur::get_handle(vector).is_ordinary) {
    return gpur::convert_operands({x})[0];
  }
  return gpur::place_operand(gpur::get_array(vector).reshape(gpur::get_shape(x)));
}

template <>
gpur::DType Rcpp::as(SEXP name) {
  const auto type_name = as<std::string>(name);
  const auto type = gpur::parse_dtype(type_name);
  if (!type) gpur::fail(gpur::error_code::type, "unknown element type '", type_name, "'");
  return *type;
}
