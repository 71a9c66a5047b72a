#include "sparse/batch_upload.h"

#include <algorithm>

#include "array/na.h"
#include "runtime/transfer/staging.h"

namespace gpur::sparse {

// The matrices are scattered in host memory, so the transfer's threads also compare the patterns.
std::optional<Size> upload_batch(const std::vector<HostMatrix>& matrices, Size outer_size,
                                 const MatrixRef& destination) {
  const Size nonzero_count = destination.rows;
  const HostMatrix& reference = matrices.front();
  const auto are_equal = [](const int* a, const int* b, Size count) {
    return a == b || std::equal(a, a + count, b);
  };
  std::vector<char> differs(matrices.size());
  const auto fill_chunk = [&](void* chunk, std::size_t first_byte, std::size_t bytes) {
    const auto first = static_cast<Size>(first_byte / get_element_size(destination.type));
    const auto length = static_cast<Size>(bytes / get_element_size(destination.type));
    for (Size copied = 0; copied < length;) {
      const Size index = (first + copied) / nonzero_count, entry = (first + copied) % nonzero_count;
      const Size count = std::min(nonzero_count - entry, length - copied);
      const HostMatrix& matrix = matrices[index];
      if (entry == 0 && !(are_equal(matrix.offsets, reference.offsets, outer_size + 1) &&
                          are_equal(matrix.indices, reference.indices, nonzero_count))) {
        differs[index] = 1;
      }
      const double* source = matrix.values + entry;
      if (is_single(destination.type)) {
        std::transform(source, source + count, static_cast<float*>(chunk) + copied,
                       narrow_to_float);
      } else {
        std::copy_n(source, count, static_cast<double*>(chunk) + copied);
      }
      copied += count;
    }
  };
  destination.device().staging().write(
      *destination.buffer, 0, get_byte_size(destination.type, destination.length()), fill_chunk);
  const auto mismatch = std::find(differs.begin(), differs.end(), 1);
  return mismatch == differs.end() ? std::nullopt : std::optional<Size>(mismatch - differs.begin());
}

}  // namespace gpur::sparse
