// Transfers values between the host and a contiguous MatrixRef. The host type is the device type,
// or its double-precision equivalent.
#pragma once

#include <vector>

#include "array/matrix_ref.h"
#include "runtime/transfer/staging.h"

namespace gpur {

// `values` may be reused as soon as this returns.
void upload(const void* values, DType values_type, const MatrixRef& to);

// Waits for the work queued on the device.
void download(const MatrixRef& from, void* values, DType values_type);

// A strided host matrix. Element i of the device array corresponds to data[(i % rows) * row_stride
// + (i / rows) * col_stride].
struct HostMatrixRef {
  void* data;
  DType type;
  Size rows, row_stride, col_stride;
};

// Transfers that overlap the work that is queued next. The host's values must outlive them.
std::unique_ptr<Staging::AsyncTransfer> start_upload(const HostMatrixRef& from,
                                                     const MatrixRef& to);
std::unique_ptr<Staging::AsyncTransfer> start_download(const MatrixRef& from,
                                                       const HostMatrixRef& to);

// Copies `count` host elements, converting between float and double if the types differ.
void convert_on_host(const void* from, DType from_type, void* to, DType to_type, Size count);

// Transfers of real elements of either precision, as doubles on the host.
MatrixRef upload_reals(Device& device, DType type, const std::vector<double>& values);
std::vector<double> download_reals(const MatrixRef& from);

// The same for real or complex elements. An upload to a real type drops the imaginary parts.
void upload_scalars(const std::vector<Scalar>& values, const MatrixRef& to);
std::vector<Scalar> download_scalars(const MatrixRef& from);

// T is the C++ type of the elements.
template <class T>
std::vector<T> download(const MatrixRef& from) {
  std::vector<T> values(from.length());
  download(from, values.data(), from.type);
  return values;
}

template <class T>
MatrixRef upload(Device& device, DType type, const std::vector<T>& values) {
  MatrixRef to = MatrixRef::allocate(device, type, static_cast<Size>(values.size()));
  upload(values.data(), type, to);
  return to;
}

}  // namespace gpur
