#include "bridge/kernel_launch.h"

#include <algorithm>
#include <cmath>

#include "bridge/inplace.h"
#include "bridge/kernel_arguments.h"
#include "exec/copy_on_write.h"
#include "exec/scheduler.h"
#include "runtime/error.h"

namespace gpur {
namespace {

// One argument per parameter: by exact name, then by position.
std::vector<SEXP> match_kernel_arguments(const UserKernel& kernel, const Rcpp::List& arguments) {
  const std::vector<KernelParameter>& parameters = kernel.parameters();
  const auto count = static_cast<R_xlen_t>(parameters.size());
  if (arguments.size() != count) {
    fail(error_code::argument, "the kernel ", kernel.format_signature(), " takes ", count,
         count == 1 ? " argument" : " arguments", ", not ", arguments.size());
  }
  SEXP names = Rf_getAttrib(arguments, R_NamesSymbol);
  std::vector<SEXP> matched(count, nullptr), unnamed;
  for (R_xlen_t k = 0; k < count; ++k) {
    const std::string name = names == R_NilValue ? "" : CHAR(STRING_ELT(names, k));
    if (name.empty()) {
      unnamed.push_back(arguments[k]);
      continue;
    }
    const auto index =
        std::find_if(parameters.begin(), parameters.end(),
                     [&](const KernelParameter& candidate) { return candidate.name == name; }) -
        parameters.begin();
    if (index == count || matched[index] != nullptr) {
      fail(error_code::argument, "the kernel ", kernel.format_signature(),
           index == count ? " has no parameter '" : " received two values for '", name, "'");
    }
    matched[index] = arguments[k];
  }
  for (SEXP x : unnamed) *std::find(matched.begin(), matched.end(), nullptr) = x;
  return matched;
}

// Empty for NULL.
WorkSize as_work_size(SEXP x, const char* name) {
  if (x == R_NilValue) return {};
  const bool numeric = Rf_isReal(x) || Rf_isInteger(x);
  const auto sizes =
      numeric && Rf_xlength(x) <= 3 ? Rcpp::as<std::vector<double>>(x) : std::vector<double>();
  const auto is_valid_size = [](double n) { return n >= 0 && n <= 0x1p52 && n == std::floor(n); };
  if (sizes.empty() || !std::all_of(sizes.begin(), sizes.end(), is_valid_size)) {
    fail(error_code::argument, "invalid '", name,
         "' argument: expected one to three non-negative integers");
  }
  return {sizes.begin(), sizes.end()};
}

struct KernelOutput {
  SEXP object;
  std::size_t index;
  Array input;
  MatrixRef elements;
};

}  // namespace

Rcpp::List describe_user_kernel(const UserKernel& kernel) {
  std::vector<std::string> names, declarations, accepted_types;
  for (const KernelParameter& parameter : kernel.parameters()) {
    std::string accepted_type =
        parameter.address_space == KernelParameter::AddressSpace::value ? "value" : "other";
    for (const DType type : {DType::integer, DType::float32, DType::float64}) {
      if (parameter.is_array() && matches_pointee_type(parameter, type))
        accepted_type = get_dtype_name(type);
    }
    names.push_back(parameter.name);
    declarations.push_back(parameter.format_declaration());
    accepted_types.push_back(accepted_type);
  }
  return Rcpp::List::create(Rcpp::Named("signature") = kernel.format_signature(),
                            Rcpp::Named("names") = names, Rcpp::Named("takes") = accepted_types,
                            Rcpp::Named("declarations") = declarations);
}

void launch_user_kernel(UserKernel& kernel, const Rcpp::List& arguments, SEXP global, SEXP local) {
  const std::vector<SEXP> matched = match_kernel_arguments(kernel, arguments);
  WorkSize global_size = as_work_size(global, "global");
  const WorkSize local_size = as_work_size(local, "local");

  // The inputs are bound first, so that an output whose buffer one of them reads counts as shared.
  std::vector<ArgumentBinding> bindings(matched.size());
  std::vector<KernelOutput> outputs;
  std::vector<SEXP> output_objects;
  for (std::size_t k = 0; k < matched.size(); ++k) {
    const KernelParameter& parameter = kernel.parameters()[k];
    if (parameter.address_space == KernelParameter::AddressSpace::value) {
      bindings[k] = make_value_binding(kernel, parameter, matched[k]);
    } else if (parameter.address_space == KernelParameter::AddressSpace::local) {
      bindings[k] = make_local_binding(kernel, parameter, matched[k]);
    } else if (!parameter.is_output()) {
      bindings[k] = evaluate(convert_array_argument(kernel, parameter, matched[k], false)).buffer;
    } else {
      const Array array = convert_array_argument(kernel, parameter, matched[k], true);
      outputs.push_back({matched[k], k, array, {}});
      output_objects.push_back(matched[k]);
      if (global_size.empty()) global_size.push_back(array.byte_size() / parameter.type.bytes);
    }
  }
  require_no_aliasing(output_objects);
  if (global_size.empty()) {
    fail(error_code::argument, "the kernel ", kernel.name(),
         " has no output that defines a work size: give 'global'");
  }

  // An object that is passed twice is one array, as it would be in C.
  const auto find_first_output = [&](SEXP object) {
    return std::find_if(outputs.begin(), outputs.end(),
                        [&](const KernelOutput& candidate) { return candidate.object == object; });
  };
  for (KernelOutput& output : outputs) {
    KernelOutput& first = *find_first_output(output.object);
    if (&first == &output) output.elements = get_writable_view(output.input);
    bindings[output.index] = first.elements.buffer;
  }
  kernel.launch(global_size, local_size, bindings);
  for (const KernelOutput& output : outputs) {
    if (output.elements.buffer) overwrite(output.object, wrap_kernel_output(output.elements));
  }
}

}  // namespace gpur
