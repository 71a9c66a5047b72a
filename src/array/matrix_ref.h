#pragma once

#include <algorithm>
#include <memory>

#include "array/dtype.h"
#include "runtime/device/device.h"

namespace gpur {

// A mutable, strided reference into a buffer: element (i, j) is at offset + i * row_stride + j *
// col_stride, in elements. It is cheap to copy, and keeps its buffer alive.
struct MatrixRef {
  std::shared_ptr<Buffer> buffer;
  DType type = DType::float64;
  Size rows = 0, cols = 0;
  Size offset = 0, row_stride = 1, col_stride = 0;
  bool conjugated = false;  // complex values are read as their conjugates

  // An uninitialized column-major matrix. Throws error_code::out_of_memory, or error_code::type
  // where the device has no double precision.
  static MatrixRef allocate(Device& device, DType type, Size rows, Size cols = 1);

  Device& device() const { return buffer->device(); }
  Size length() const { return rows * cols; }
  bool is_contiguous() const {
    return length() == 0 || ((rows == 1 || row_stride == 1) && (cols == 1 || col_stride == rows));
  }

  MatrixRef block(Size row, Size col, Size block_rows, Size block_cols) const {
    MatrixRef result = *this;
    result.offset += row * row_stride + col * col_stride;
    result.rows = block_rows;
    result.cols = block_cols;
    return result;
  }
  MatrixRef row_range(Size first, Size count) const { return block(first, 0, count, cols); }
  MatrixRef col_range(Size first, Size count) const { return block(0, first, rows, count); }

  MatrixRef diagonal() const {
    MatrixRef column = block(0, 0, std::min(rows, cols), 1);
    column.row_stride += col_stride;
    return column;
  }

  MatrixRef transposed() const {
    MatrixRef result = *this;
    std::swap(result.rows, result.cols);
    std::swap(result.row_stride, result.col_stride);
    return result;
  }

  MatrixRef adjoint() const {
    MatrixRef result = transposed();
    result.conjugated = is_complex(type) && !conjugated;
    return result;
  }

  // The same values, which must be contiguous, in another shape.
  MatrixRef reshaped(Size new_rows, Size new_cols) const {
    return {buffer, type, new_rows, new_cols, offset, 1, new_rows, conjugated};
  }
};

// Throws error_code::type if `device` does not support `type`.
void require_dtype_support(const Device& device, DType type);

// The type of a real result from integer operands: double, or float if the device has no double
// precision and the user has requested float.
DType get_default_real_dtype(const Device& device);

// The size of a `rows` x `cols` matrix in bytes, saturating on overflow.
std::uint64_t get_byte_size(DType type, Size rows, Size cols = 1);

}  // namespace gpur
