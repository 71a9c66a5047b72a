#include "exec/download.h"

#include "array/na.h"
#include "exec/chunk_writer.h"
#include "exec/scheduler.h"
#include "exec/spill.h"
#include "graph/ops.h"
#include "primitives/copy.h"

namespace gpur {
namespace {

// Materializes `array` unless it is lazy and does not fit on the device: then its chunks go
// straight to the caller's memory. Returns whether it is materialized.
bool try_materialize(const Array& array) {
  if (!array.is_pending() || array.device().is_host()) {
    materialize(array);
  } else if (!array.is_unexpanded() && !requires_host_storage(array)) {
    run_with_fallback([&] { materialize(array, device_only); }, [] {});
  }
  if (array.is_pending()) prepare_chunks(array);
  return !array.is_pending();
}

}  // namespace

void download(const Array& array, void* values, DType values_type) {
  if (try_materialize(array)) return read_materialized(*array.node(), values, values_type);
  ChunkWriter writer(values, values_type);
  compute_chunked_map(array, writer);
}

void download_element(const Array& array, Size index, void* value, DType values_type) {
  if (!try_materialize(array) || array.node()->get_storage<storage::External>() != nullptr) {
    download(evaluate(Chunk(array, IndexMap::linear(index), 1).get()), value, values_type);
  } else if (const std::shared_ptr<HostArray> elements = array.get_host_array()) {
    convert_on_host(elements->at(index), array.type(), value, values_type, 1);
  } else {
    download(evaluate(array).row_range(index, 1), value, values_type);
  }
}

std::shared_ptr<HostArray> copy_to_host(const Array& array) {
  auto elements = std::make_shared<HostArray>(array.type(), array.length());
  download(array, elements->at(0), array.type());
  return elements;
}

Array upload_elements(const std::shared_ptr<HostArray>& elements, Device& device) {
  if (device.is_host()) return make_host_leaf(device, elements);
  const MatrixRef copy = MatrixRef::allocate(device, elements->type(), elements->length());
  upload(elements->at(0), elements->type(), copy);
  return to_array(copy);
}

Array copy_to_device(const Array& array, Device& device) {
  require_dtype_support(device, array.type());
  return upload_elements(copy_to_host(array), device).reshape(array.shape());
}

Scalar read_scalar(const Array& array) {
  if (array.device().is_host()) {
    Scalar value = 0.0;
    download_element(is_floating(array.type()) ? array : cast(array, DType::float64), 0, &value,
                     make_floating_dtype(is_complex(array.type()), false));
    return value;
  }
  const MatrixRef first = evaluate(array).row_range(0, 1);
  if (is_floating(first.type)) {
    Scalar value = 0.0;
    download(first, &value, to_host_dtype(first.type));
    return value;
  }
  const bool is_wide = first.type == DType::index;
  const Size value = is_wide ? download<Size>(first)[0] : download<int>(first)[0];
  return value == (is_wide ? na_index : na_integer) ? na_double() : static_cast<double>(value);
}

}  // namespace gpur
