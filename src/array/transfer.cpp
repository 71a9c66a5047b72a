#include "array/transfer.h"

#include <algorithm>
#include <cstring>

#include "array/na.h"
#include "runtime/error.h"

namespace gpur {
namespace {

// Converts each chunk of a transfer between the device type and the host type, one contiguous range
// at a time.
Staging::ChunkCallback make_chunk_callback(const HostMatrixRef& host, const MatrixRef& matrix,
                                           bool is_upload) {
  const bool matches = host.type == matrix.type || host.type == to_host_dtype(matrix.type);
  if (!matrix.is_contiguous() || matrix.conjugated || !matches) {
    fail(error_code::internal, "a transfer needs a contiguous matrix of a matching type");
  }
  return [host, type = matrix.type, is_upload](void* chunk, std::size_t offset, std::size_t bytes) {
    const auto element_size = static_cast<Size>(get_element_size(type));
    const auto host_element_size = static_cast<Size>(get_element_size(host.type));
    const Size start = static_cast<Size>(offset) / element_size;
    auto* packed = static_cast<std::byte*>(chunk);
    Size row = start % host.rows, col = start / host.rows;
    for (Size remaining = static_cast<Size>(bytes) / element_size; remaining > 0;) {
      const Size count = host.row_stride == 1 ? std::min(remaining, host.rows - row) : 1;
      std::byte* const host_data =
          static_cast<std::byte*>(host.data) +
          (row * host.row_stride + col * host.col_stride) * host_element_size;
      if (is_upload) {
        convert_on_host(host_data, host.type, packed, type, count);
      } else {
        convert_on_host(packed, type, host_data, host.type, count);
      }
      packed += count * element_size;
      remaining -= count;
      row += count;
      if (row == host.rows) row = 0, ++col;
    }
  };
}

HostMatrixRef make_contiguous_host_ref(const void* values, DType type, const MatrixRef& matrix) {
  return {const_cast<void*>(values), type, std::max<Size>(matrix.length(), 1), 1, 0};
}

std::unique_ptr<Staging::AsyncTransfer> start_transfer(const HostMatrixRef& host,
                                                       const MatrixRef& matrix, bool is_upload) {
  return matrix.device().staging().start_async(
      is_upload, matrix.buffer, get_byte_size(matrix.type, matrix.offset),
      get_byte_size(matrix.type, matrix.length()), make_chunk_callback(host, matrix, is_upload));
}

}  // namespace

void convert_on_host(const void* from, DType from_type, void* to, DType to_type, Size count) {
  const Size component_count = is_complex(to_type) ? 2 * count : count;
  if (from_type == to_type) {
    if (count > 0) std::memcpy(to, from, count * get_element_size(to_type));
  } else if (is_single(to_type)) {
    const auto* doubles = static_cast<const double*>(from);
    std::transform(doubles, doubles + component_count, static_cast<float*>(to), narrow_to_float);
  } else {
    const auto* floats = static_cast<const float*>(from);
    std::transform(floats, floats + component_count, static_cast<double*>(to), widen_to_double);
  }
}

void upload(const void* values, DType values_type, const MatrixRef& to) {
  to.device().staging().write(
      *to.buffer, get_byte_size(to.type, to.offset), get_byte_size(to.type, to.length()),
      make_chunk_callback(make_contiguous_host_ref(values, values_type, to), to, true));
}

void download(const MatrixRef& from, void* values, DType values_type) {
  from.device().staging().read(
      *from.buffer, get_byte_size(from.type, from.offset), get_byte_size(from.type, from.length()),
      make_chunk_callback(make_contiguous_host_ref(values, values_type, from), from, false));
}

MatrixRef upload_reals(Device& device, DType type, const std::vector<double>& values) {
  MatrixRef to = MatrixRef::allocate(device, type, static_cast<Size>(values.size()));
  upload(values.data(), DType::float64, to);
  return to;
}

std::vector<double> download_reals(const MatrixRef& from) {
  std::vector<double> values(from.length());
  download(from, values.data(), DType::float64);
  return values;
}

void upload_scalars(const std::vector<Scalar>& values, const MatrixRef& to) {
  if (is_complex(to.type)) return upload(values.data(), DType::complex128, to);
  std::vector<double> reals(values.size());
  std::transform(values.begin(), values.end(), reals.begin(), [](Scalar z) { return z.real(); });
  upload(reals.data(), DType::float64, to);
}

std::vector<Scalar> download_scalars(const MatrixRef& from) {
  if (!is_complex(from.type)) {
    const std::vector<double> reals = download_reals(from);
    return {reals.begin(), reals.end()};
  }
  std::vector<Scalar> values(from.length());
  download(from, values.data(), DType::complex128);
  return values;
}

std::unique_ptr<Staging::AsyncTransfer> start_upload(const HostMatrixRef& from,
                                                     const MatrixRef& to) {
  return start_transfer(from, to, true);
}

std::unique_ptr<Staging::AsyncTransfer> start_download(const MatrixRef& from,
                                                       const HostMatrixRef& to) {
  return start_transfer(to, from, false);
}

}  // namespace gpur
