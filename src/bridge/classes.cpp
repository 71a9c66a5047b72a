#include "bridge/classes.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "bridge/altrep/coherence.h"
#include "bridge/altrep/unwrap.h"
#include "bridge/altrep/wrapper.h"
#include "bridge/attributes.h"
#include "bridge/borrowed_operands.h"
#include "bridge/dim.h"
#include "bridge/r_call.h"
#include "runtime/error.h"

namespace gpur {
namespace {

SEXP preserve_constant(SEXP x) {
  R_PreserveObject(x);
  MARK_NOT_MUTABLE(x);
  return x;
}

using Slots = std::array<SEXP, 6>;

const Slots& get_slot_names() {
  static const Slots names{Rf_install("address"),         Rf_install(".context_index"),
                           Rf_install(".platform_index"), Rf_install(".platform"),
                           Rf_install(".device_index"),   Rf_install(".device")};
  return names;
}

// `address` is 0 and not a null pointer, which dput() could not write.
const Slots& get_slot_values(const Device& device) {
  static std::map<const Device*, Slots> cache;
  if (const auto entry = cache.find(&device); entry != cache.end()) return entry->second;
  call_package_function("refresh_dispatch_cache");
  const DeviceInfo& info = device.info();
  const std::string platform_name =
      device.is_host() ? "R" : get_platform_infos().at(info.platform_index).name;
  return cache[&device] = {preserve_constant(Rf_ScalarReal(0)),
                           preserve_constant(Rf_ScalarInteger(device.context_id())),
                           preserve_constant(Rf_ScalarInteger(info.platform_index + 1)),
                           preserve_constant(Rf_mkString(platform_name.c_str())),
                           preserve_constant(Rf_ScalarInteger(info.index_in_platform + 1)),
                           preserve_constant(Rf_mkString(info.name.c_str()))};
}

SEXP get_class_attribute(ClassFamily family, int rank, DType type) {
  static std::map<std::pair<const char*, DType>, SEXP> cache;
  const char* const superclass = get_family_class_name(family, rank);
  SEXP& name = cache[{superclass, type}];
  if (name == nullptr) {
    name = preserve_constant(
        call_package_function("get_class_name", {superclass, get_dtype_name(type)}));
  }
  return name;
}

bool is_slot_name(SEXP name) {
  const Slots& names = get_slot_names();
  return std::find(names.begin(), names.end(), name) != names.end();
}

}  // namespace

void set_class(SEXP object, ClassFamily family) {
  SEXP vector = find_device_vector(object);
  const Array array = get_array(vector);
  copy_borrowed_operands(array);
  set_class_family(vector, family);
  // Most objects have copied the right slots and class from an operand.
  const Slots &slots = get_slot_values(array.device()), &slot_names = get_slot_names();
  std::size_t slot_count = 0;
  SEXP old_class = R_NilValue;
  int rank = 0;
  for_each_attribute(object, [&](SEXP name, SEXP value) {
    if (slot_count < slots.size() && name == slot_names[slot_count]) {
      slot_count += value == slots[slot_count] ? 1 : 0;
    } else if (name == R_ClassSymbol) {
      old_class = value;
    } else if (name == R_DimSymbol) {
      rank = Rf_length(value);
    }
  });
  for (std::size_t k = slot_count; k < slots.size(); ++k)
    Rf_setAttrib(object, slot_names[k], slots[k]);
  SEXP new_class = get_class_attribute(family, rank, array.type());
  if (new_class != old_class) Rf_setAttrib(object, R_ClassSymbol, new_class);
  // Rf_asS4() would duplicate an object that has two references.
  set_owning_wrapper(vector, R_NilValue);
  Rf_asS4(object, TRUE, 0);
  set_owning_wrapper(vector, object);
}

void clear_class(SEXP x) {
  if (get_class_family(x) == ClassFamily::none) return;
  for (SEXP name : get_slot_names()) Rf_setAttrib(x, name, R_NilValue);
  Rf_setAttrib(x, R_ClassSymbol, R_NilValue);
  Rf_asS4(x, FALSE, 0);
}

void copy_attributes(SEXP source, SEXP target) {
  SHALLOW_DUPLICATE_ATTRIB(target, source);
  clear_class(target);
}

void set_attributes(SEXP object, SEXP attributes) {
  if (Rf_xlength(attributes) == 0) return;
  unwind_protect([&] {
    SEXP names = Rf_getAttrib(attributes, R_NamesSymbol);
    for (R_xlen_t k = 0; k < Rf_xlength(names); ++k) {
      Rf_setAttrib(object, Rf_installChar(STRING_ELT(names, k)), VECTOR_ELT(attributes, k));
    }
    return R_NilValue;
  });
  // Chunks follow the shape of the handle's array.
  Array& array = get_handle(find_device_vector(object)).array;
  array = array.reshape(get_shape(object));
}

bool has_user_attributes(SEXP x) {
  bool result = false;
  for_each_attribute(x, [&](SEXP name, SEXP) {
    result = result || (!is_slot_name(name) && name != R_ClassSymbol && name != R_DimSymbol &&
                        name != R_DimNamesSymbol && name != R_NamesSymbol);
  });
  return result;
}

bool has_only_dim(SEXP x) {
  bool result = true;
  for_each_attribute(x, [&](SEXP name, SEXP) {
    result = result && (name == R_DimSymbol || name == R_ClassSymbol || is_slot_name(name));
  });
  return result;
}

bool have_same_attributes(SEXP a, SEXP b) {
  const auto get_attributes = [](SEXP x) {
    const Rcpp::Shield<SEXP> call(Rf_lang2(Rf_install("attributes"), x));
    return unwind_protect([&] { return Rf_eval(call, R_BaseEnv); });
  };
  const Rcpp::Shield<SEXP> first(get_attributes(a));
  const Rcpp::Shield<SEXP> second(get_attributes(b));
  return R_compute_identical(first, second, 0) == TRUE;
}

}  // namespace gpur
