// Iterates over blocks of rows of several matrices, for an algorithm that R drives.
#pragma once

#include <vector>

#include "exec/chunk_stream.h"

namespace gpur {

// The number of elements in one block of `array`. It is several chunks, since a step costs more in
// R than in C++.
Size get_block_length(const Array& array);

class RowStream {
 public:
  // The matrices have the same, positive number of rows.
  explicit RowStream(std::vector<Array> matrices);
  RowStream(const RowStream&) = delete;
  RowStream& operator=(const RowStream&) = delete;

  // The next block of each matrix, on the device; empty after the last. It frees the previous
  // blocks at once, so that R need not collect them.
  const std::vector<Array>& advance();

 private:
  Region get_region(const Array& matrix, Size step) const;

  std::vector<Array> matrices_, blocks_;
  Size block_rows_;
  ChunkStream stream_;
};

}  // namespace gpur
