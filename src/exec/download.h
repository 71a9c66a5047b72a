// Reads arrays on the host, wherever they are and whatever their size. Each function waits for the
// device.
#pragma once

#include <memory>

#include "array/host_array.h"
#include "graph/array.h"

namespace gpur {

// `values_type` is the type of `array`, or its double-precision form.
void download(const Array& array, void* values, DType values_type);
void download_element(const Array& array, Size index, void* value, DType values_type);

std::shared_ptr<HostArray> copy_to_host(const Array& array);

// The first element of `array`.
Scalar read_scalar(const Array& array);

// The inverse of copy_to_host(). On the host device the result shares `elements`.
Array upload_elements(const std::shared_ptr<HostArray>& elements, Device& device);

// `array` on another device, through host memory.
Array copy_to_device(const Array& array, Device& device);

}  // namespace gpur
