#include "exec/chunked_matmul.h"

#include <algorithm>
#include <cmath>

#include "blas/gemm/gemm.h"
#include "exec/chunk_stream.h"
#include "exec/in_core.h"
#include "exec/memory_budget.h"
#include "graph/cast.h"
#include "primitives/copy.h"

namespace gpur {
namespace {

// An operand that is either resident on the device or streamed. Regions are those of its
// outer_size() x k() matrix.
class OperandSource {
 public:
  OperandSource(const GemmOperand& operand, DType type, MatrixEvaluator evaluate)
      : operand_{cast(operand.array, type), operand.is_transposed} {
    if (!operand_.array.is_unexpanded() &&
        fits_resident_budget(operand_.array.device(), operand_.array.byte_size())) {
      resident_ = evaluate_operand(operand_, evaluate);
    }
  }

  bool is_resident() const { return resident_.buffer != nullptr; }
  bool is_computed_in_chunks() const { return !is_resident() && !operand_.array.is_on_host(); }
  std::uint64_t get_resident_bytes() const {
    return is_resident() ? operand_.array.byte_size() : 0;
  }

  Size get_max_length(std::uint64_t chunk_bytes) const {
    return is_resident() ? operand_.array.length() : get_chunk_length(operand_.array, chunk_bytes);
  }

  std::unique_ptr<Chunk> start_chunk(const Region& region) const {
    if (is_resident()) return nullptr;
    const Region transposed{operand_.k(), region.col, region.row, region.cols, region.rows};
    return std::make_unique<Chunk>(operand_.array, operand_.is_transposed ? transposed : region);
  }

  MatrixRef get_block(const Region& region, const std::optional<Array>& chunk) const {
    return chunk ? evaluate_operand({*chunk, operand_.is_transposed}, evaluate_matrix_in_core)
                 : resident_.block(region.row, region.col, region.rows, region.cols);
  }

 private:
  GemmOperand operand_;
  MatrixRef resident_;
};

// Each transfer takes a while to reach the rate of PCIe, so chunks are as large as memory allows.
struct ChunkSize {
  // A lazy operand reads up to three arrays, each with one chunk in use and one in transit. Other
  // operands can send three chunks in one transfer. These are multiplied separately, so that the
  // result is bitwise the same either way.
  ChunkSize(Device& device, std::uint64_t reserved_bytes, int stream_count, bool is_lazy) {
    constexpr std::uint64_t chunks_per_stream = 7;
    const std::uint64_t max_bytes =
        std::min(std::uint64_t{512} << 20, device.info().max_allocation / 2);
    const std::uint64_t budget = get_working_budget(device);
    const std::uint64_t share =
        (budget - std::min(budget, reserved_bytes)) / (chunks_per_stream * stream_count);
    bytes = std::max(get_chunk_bytes(device), std::min(share, max_bytes));
    chunks_per_transfer =
        is_lazy ? 1 : std::clamp<Size>(static_cast<Size>(max_bytes / bytes), 1, 3);
  }

  std::uint64_t bytes;
  Size chunks_per_transfer;
};

// Adds the product of one region of each operand to a block of the result.
struct PartialProduct {
  Region block, left, right;
  Size chunk_k;
};

// The most elements of one chunk of each operand, and of one block of the result.
struct MaxLengths {
  Size left, right, block;
};

// Each operand is uploaded once for each block along the other. So blocks are as large and as
// square as they can be, while a chunk keeps enough of k for the GEMM kernel to run at full speed.
std::vector<PartialProduct> split_product(Size m, Size n, Size k, MaxLengths max_lengths,
                                          Size chunks_per_transfer, bool is_symmetric) {
  const auto get_side = [](Size length) {
    return static_cast<Size>(std::sqrt(static_cast<double>(length)));
  };
  const auto fit_extent = [&](Size extent, Size max_length) {
    if (max_length >= extent * k) return extent;
    const Size min_k = std::clamp<Size>(std::min<Size>(get_side(max_length) / 4, 512), 1, k);
    return std::min(extent, max_length / min_k);
  };
  Size block_m = fit_extent(m, max_lengths.left), block_n = fit_extent(n, max_lengths.right);
  if (block_m * block_n > max_lengths.block) {
    block_m = std::min(block_m, std::max(get_side(max_lengths.block), max_lengths.block / block_n));
    block_n = is_symmetric ? block_m : std::min(block_n, max_lengths.block / block_m);
  }
  const Size chunk_k = std::min({k, max_lengths.left / block_m, max_lengths.right / block_n});
  const Size transfer_k = chunks_per_transfer * chunk_k;
  std::vector<PartialProduct> parts;
  for (const Region& block : split_matrix(m, n, block_m, block_n)) {
    if (is_symmetric && block.row < block.col) continue;
    for (Size first = 0; first < k; first += transfer_k) {
      const Size count = std::min(transfer_k, k - first);
      parts.push_back({block,
                       {m, block.row, first, block.rows, count},
                       {n, block.col, first, block.cols, count},
                       chunk_k});
    }
  }
  return parts;
}

class ChunkedMatmul {
 public:
  ChunkedMatmul(const GemmOperands& operands, DType type, MatrixEvaluator evaluate,
                ChunkWriter& writer)
      : device_(operands.left.array.device()),
        type_(type),
        m_(operands.left.outer_size()),
        n_(operands.right.outer_size()),
        k_(operands.left.k()),
        is_symmetric_(is_symmetric(operands)),
        left_(operands.left, type, evaluate),
        right_(is_symmetric_ ? left_ : OperandSource(operands.right, type, evaluate)),
        writer_(writer),
        result_(writer.get_device_target().reshaped(m_, n_)) {
    parts_ = split(is_symmetric_ || left_.is_resident() || right_.is_resident() ? 1 : 2);
    if (is_symmetric_ && parts_[0].block.rows < m_) parts_ = split(2);
  }

  void run() {
    const auto start = [this](Size step) { return start_chunks(step); };
    for (ChunkStream stream(static_cast<Size>(parts_.size()), start); stream.advance();) {
      const PartialProduct& part = parts_[stream.get_step()];
      const MatrixRef b = right_.get_block(part.right, stream.get_chunk(1));
      accumulate(part, is_diagonal(part) ? b : left_.get_block(part.left, stream.get_chunk(0)), b);
      if (!is_result_resident() && part.left.col + part.left.cols == k_) write_block(part);
    }
    if (is_result_resident() && is_symmetric_) mirror_triangle(Triangle::lower, result_);
  }

 private:
  bool is_result_resident() const { return result_.buffer != nullptr; }
  bool is_diagonal(const PartialProduct& part) const {
    return is_symmetric_ && part.left == part.right;
  }

  std::vector<PartialProduct> split(int stream_count) const {
    const std::uint64_t chunk_bytes = get_chunk_bytes(device_);
    const std::uint64_t block_bytes =
        is_result_resident()
            ? get_byte_size(type_, m_, n_)
            : std::clamp(device_.memory().limit_bytes() / 16, chunk_bytes, 4 * chunk_bytes);
    const std::uint64_t reserved_bytes = (is_result_resident() ? 1 : 3) * block_bytes +
                                         left_.get_resident_bytes() +
                                         (is_symmetric_ ? 0 : right_.get_resident_bytes());
    const ChunkSize size(device_, reserved_bytes, stream_count,
                         left_.is_computed_in_chunks() || right_.is_computed_in_chunks());
    const MaxLengths max_lengths{left_.get_max_length(size.bytes),
                                 right_.get_max_length(size.bytes),
                                 static_cast<Size>(block_bytes / get_element_size(type_))};
    return split_product(m_, n_, k_, max_lengths, size.chunks_per_transfer, is_symmetric_);
  }

  // A chunk of the previous step is not uploaded again. On the diagonal, one serves both operands.
  ChunkStream::Chunks start_chunks(Size step) const {
    const PartialProduct& part = parts_[step];
    const PartialProduct* const previous = step > 0 ? &parts_[step - 1] : nullptr;
    const bool has_left =
        previous != nullptr && !is_diagonal(*previous) && previous->left == part.left;
    const bool has_right = previous != nullptr && previous->right == part.right;
    ChunkStream::Chunks chunks(2);
    if (!has_left && !is_diagonal(part)) chunks[0] = left_.start_chunk(part.left);
    if (!has_right) chunks[1] = right_.start_chunk(part.right);
    return chunks;
  }

  void accumulate(const PartialProduct& part, const MatrixRef& a, const MatrixRef& b) {
    const Region& block = part.block;
    const bool starts_block = part.left.col == 0;
    if (starts_block) {
      sum_ = is_result_resident() ? result_.block(block.row, block.col, block.rows, block.cols)
                                  : MatrixRef::allocate(device_, type_, block.rows, block.cols);
    }
    for (Size first = 0; first < a.cols; first += part.chunk_k) {
      const Size count = std::min(part.chunk_k, a.cols - first);
      const MatrixRef x = a.col_range(first, count), y = b.col_range(first, count).transposed();
      const Scalar beta = starts_block && first == 0 ? 0 : 1;
      if (is_diagonal(part)) {
        gemm_triangle(Triangle::lower, 1, x, y, beta, sum_);
      } else {
        gemm(1, x, y, beta, sum_);
      }
    }
  }

  void write_block(const PartialProduct& part) {
    const Region& block = part.block;
    if (is_diagonal(part)) mirror_triangle(Triangle::lower, sum_);
    writer_.write(block, to_array(sum_));
    if (is_symmetric_ && !is_diagonal(part)) {
      writer_.write({m_, block.col, block.row, block.cols, block.rows},
                    to_array(clone(sum_.transposed())));
    }
    sum_ = MatrixRef();
  }

  Device& device_;
  DType type_;
  Size m_, n_, k_;
  bool is_symmetric_;
  OperandSource left_, right_;
  ChunkWriter& writer_;
  MatrixRef result_;  // has no buffer if the result goes to the host
  MatrixRef sum_;     // of the current block
  std::vector<PartialProduct> parts_;
};

}  // namespace

void compute_chunked_matmul(const GemmOperands& operands, DType type, MatrixEvaluator evaluate,
                            ChunkWriter& writer) {
  const Size m = operands.left.outer_size(), n = operands.right.outer_size();
  if (m * n == 0 || operands.left.k() == 0) {
    return compute_chunked_map(make_constant(operands.left.array.device(), type, 0, {m, n}),
                               writer);
  }
  ChunkedMatmul(operands, type, evaluate, writer).run();
  writer.finish();
}

}  // namespace gpur
