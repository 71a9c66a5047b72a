// A matrix that is in neither device nor host memory, such as one in a file.
#pragma once

#include <memory>
#include <vector>

#include "array/dtype.h"

namespace gpur {

class MatrixSource {
 public:
  // Reads are fastest, and take a bounded amount of memory, within one block of this grid.
  struct Layout {
    Size rows, cols, block_rows, block_cols;
  };

  MatrixSource(DType type, Layout layout) : type(type), layout(layout) {}
  MatrixSource(const MatrixSource&) = delete;
  MatrixSource& operator=(const MatrixSource&) = delete;
  virtual ~MatrixSource() = default;

  // The column-major submatrix at the 0-based `rows` and `cols`. It may run any R code.
  virtual std::shared_ptr<const void> read(const std::vector<Size>& rows,
                                           const std::vector<Size>& cols) const = 0;

  const DType type;  // of the elements that read() returns; never single precision
  const Layout layout;
};

}  // namespace gpur
