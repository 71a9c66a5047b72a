#include "exec/row_stream.h"

#include <algorithm>

#include "exec/scheduler.h"

namespace gpur {
namespace {

Size choose_block_rows(const std::vector<Array>& matrices) {
  Size rows = matrices.at(0).rows();
  for (const Array& matrix : matrices) {
    rows = std::clamp<Size>(get_block_length(matrix) / std::max<Size>(matrix.cols(), 1), 1, rows);
  }
  return rows;
}

}  // namespace

Size get_block_length(const Array& array) { return 2 * get_chunk_length(array); }

RowStream::RowStream(std::vector<Array> matrices)
    : matrices_(std::move(matrices)),
      block_rows_(choose_block_rows(matrices_)),
      stream_(ceil_div(matrices_[0].rows(), block_rows_), [this](Size step) {
        ChunkStream::Chunks chunks;
        for (const Array& matrix : matrices_) {
          chunks.push_back(std::make_unique<Chunk>(matrix, get_region(matrix, step)));
        }
        return chunks;
      }) {
  for (const Array& matrix : matrices_) prepare_chunks(matrix);
}

const std::vector<Array>& RowStream::advance() {
  for (std::size_t k = 0; k < blocks_.size(); ++k) {
    discard_chunk(blocks_[k], matrices_[k], get_region(matrices_[k], stream_.get_step()));
  }
  blocks_.clear();
  if (!stream_.advance()) return blocks_;
  for (std::size_t k = 0; k < matrices_.size(); ++k) {
    blocks_.push_back(stream_.get_chunk(k).value());
    evaluate(blocks_.back());
  }
  return blocks_;
}

Region RowStream::get_region(const Array& matrix, Size step) const {
  const Size first = step * block_rows_;
  return {matrix.rows(), first, 0, std::min(block_rows_, matrix.rows() - first), matrix.cols()};
}

}  // namespace gpur
