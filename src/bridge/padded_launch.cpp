#include "bridge/padded_launch.h"

#include <algorithm>
#include <map>

#include "bridge/dim.h"
#include "bridge/inplace.h"
#include "bridge/kernel_arguments.h"
#include "exec/copy_on_write.h"
#include "exec/scheduler.h"
#include "primitives/copy.h"
#include "runtime/error.h"

namespace gpur {
namespace {

// One kernel of the file.
struct KernelLaunch {
  std::shared_ptr<UserKernel> kernel;
  std::vector<int> argument_indices;  // for each parameter, the index of its argument
  WorkSize global, local;
  std::vector<ArgumentBinding> bindings;
};

// An array argument, in the layout that all the kernels share.
struct PaddedArray {
  Array value;  // a vector is one column
  bool is_matrix;
  Size padded_rows, padded_cols;  // for a vector, the largest global size of any kernel, and 1
  bool is_writable = false;       // a kernel's pointer to it is not const
  MatrixRef elements{};
};

PaddedArray make_padded_array(SEXP x, const Array& value, Size alignment) {
  if (!Rf_isMatrix(x)) return {value.reshape({value.length(), 1}), false, value.length(), 1};
  const Shape shape = get_shape(x);
  return {value.reshape(shape), true, round_up(shape.rows(), alignment),
          round_up(shape.cols(), alignment)};
}

WorkSize choose_local_size(const UserKernel& kernel, std::size_t dimension_count) {
  if (!kernel.required_local_size().empty()) return kernel.required_local_size();
  const Device& device = kernel.device();
  if (dimension_count == 0 || device.is_cpu())
    return WorkSize(std::max<std::size_t>(dimension_count, 1), 1);
  const auto max_size = static_cast<Size>(device.info().reported_work_group_size);
  Size extent = 1;
  while ((dimension_count == 1 ? 2 * extent : 4 * extent * extent) <= max_size) extent *= 2;
  return WorkSize(dimension_count, extent);
}

// Sets the work sizes, and pads the vectors to them, since kernels for gpuR 2 seldom check bounds.
void set_work_sizes(KernelLaunch& launch, std::size_t dimension_count,
                    const std::vector<PaddedArray*>& arrays) {
  launch.local = choose_local_size(*launch.kernel, dimension_count);
  launch.global = launch.local;
  for (std::size_t axis = 0; axis < dimension_count; ++axis) {
    Size max_size = 0;
    for (const PaddedArray* array : arrays) {
      const Size padded = axis == 0 ? array->padded_rows : array->padded_cols;
      max_size = std::max(max_size, array->is_matrix ? padded : array->value.rows());
    }
    launch.global[axis] = round_up(max_size, launch.local[axis]);
  }
  const Size max_global_size = *std::max_element(launch.global.begin(), launch.global.end());
  for (PaddedArray* array : arrays) {
    if (!array->is_matrix) array->padded_rows = std::max(array->padded_rows, max_global_size);
  }
}

// Whether the kernels can use a vector's own buffer, with the padding in its spare capacity.
bool can_use_own_buffer(const PaddedArray& array, bool is_output) {
  if (array.is_matrix || (array.is_writable && !is_output)) return false;
  if (!array.is_writable && array.padded_rows == array.value.rows()) return true;
  return is_unshared(array.value) && evaluate(array.value).buffer->capacity() >=
                                         get_byte_size(array.value.type(), array.padded_rows);
}

void copy_to_padded_layout(PaddedArray& array, bool is_output) {
  const Array& value = array.value;
  const bool uses_own_buffer = can_use_own_buffer(array, is_output);
  const MatrixRef storage =
      uses_own_buffer
          ? evaluate(value)
          : MatrixRef::allocate(value.device(), value.type(), array.padded_rows, array.padded_cols);
  const MatrixRef padded_matrix =
      storage.reshaped(array.padded_cols, array.padded_rows).transposed();
  array.elements = padded_matrix.block(0, 0, value.rows(), value.cols());
  if (!uses_own_buffer) copy(evaluate_matrix(value), array.elements);
  fill(padded_matrix.row_range(value.rows(), padded_matrix.rows - value.rows()), 0.0);
  fill(padded_matrix.block(0, value.cols(), value.rows(), padded_matrix.cols - value.cols()), 0.0);
}

// A kernel that needs many registers cannot fill the device's largest work-group.
void launch_with_retry(KernelLaunch& launch) {
  for (;;) {
    try {
      return launch.kernel->launch(launch.global, launch.local, launch.bindings);
    } catch (const Error& error) {
      const bool is_size_fixed =
          !launch.kernel->required_local_size().empty() || launch.local[0] == 1;
      if (is_size_fixed || !error.is(error_code::shape)) throw;
      for (Size& extent : launch.local) extent /= 2;
    }
  }
}

}  // namespace

void launch_padded_kernels(const std::string& source, const Rcpp::List& kernels,
                           const Rcpp::List& arguments, const Rcpp::LogicalVector& is_output,
                           Size alignment) {
  Device& device = get_arguments_device(arguments);
  // An object that is passed for two outputs is one array.
  const auto find_first_occurrence = [&](int index) {
    for (int k = 0; k < index && is_output[index]; ++k) {
      if (is_output[k] && VECTOR_ELT(arguments, k) == VECTOR_ELT(arguments, index)) return k;
    }
    return index;
  };

  std::vector<KernelLaunch> launches;
  std::map<int, PaddedArray> arrays;
  for (const Rcpp::List description : kernels) {
    KernelLaunch& launch = launches.emplace_back();
    launch.kernel = get_user_kernel(device, source, Rcpp::as<std::string>(description["name"]));
    launch.argument_indices = Rcpp::as<std::vector<int>>(description["sources"]);
    const std::vector<KernelParameter>& parameters = launch.kernel->parameters();
    if (parameters.size() != launch.argument_indices.size()) {
      fail(error_code::context, "the kernel ", launch.kernel->name(),
           " has different parameters on ", device.info().name,
           ". Call custom_opencl() again with that device selected.");
    }
    launch.bindings.resize(parameters.size());
    std::vector<PaddedArray*> used_arrays;
    for (std::size_t k = 0; k < parameters.size(); ++k) {
      SEXP x = arguments[launch.argument_indices[k]];
      if (!parameters[k].is_array()) {
        launch.bindings[k] = make_value_binding(*launch.kernel, parameters[k], x);
        continue;
      }
      const int index = launch.argument_indices[k] =
          find_first_occurrence(launch.argument_indices[k]);
      const Array value =
          convert_array_argument(*launch.kernel, parameters[k], x, is_output[index]);
      PaddedArray& array =
          arrays.try_emplace(index, make_padded_array(x, value, alignment)).first->second;
      array.is_writable = array.is_writable || parameters[k].is_output();
      used_arrays.push_back(&array);
    }
    set_work_sizes(launch, Rcpp::as<int>(description["dimensions"]), used_arrays);
  }

  std::vector<SEXP> output_objects;
  for (const auto& entry : arrays) {
    if (is_output[entry.first]) output_objects.push_back(arguments[entry.first]);
  }
  require_no_aliasing(output_objects);

  for (auto& [index, array] : arrays) copy_to_padded_layout(array, is_output[index]);
  for (KernelLaunch& launch : launches) {
    for (std::size_t k = 0; k < launch.argument_indices.size(); ++k) {
      const auto array = arrays.find(launch.argument_indices[k]);
      if (array != arrays.end()) launch.bindings[k] = array->second.elements.buffer;
    }
    launch_with_retry(launch);
  }
  for (const auto& [index, array] : arrays) {
    if (array.is_writable && is_output[index])
      overwrite(arguments[index], wrap_kernel_output(array.elements));
  }
}

}  // namespace gpur
