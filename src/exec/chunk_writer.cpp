#include "exec/chunk_writer.h"

#include <utility>

#include "exec/chunk_stream.h"
#include "exec/in_core.h"
#include "graph/indexing.h"
#include "primitives/copy.h"

namespace gpur {

void ChunkWriter::write(const Region& region, const Array& chunk) {
  if (host_target_ != nullptr) {
    const MatrixRef elements = evaluate_in_core(chunk);
    finish();
    void* const first =
        static_cast<std::byte*>(host_target_) + get_byte_size(type_, region.get_offset());
    download_ = start_download(elements, {first, type_, region.rows, 1, region.parent_rows});
    return;
  }
  MatrixRef target = device_target_.reshaped(region.rows, region.cols);
  target.offset += region.get_offset();
  target.col_stride = region.parent_rows;
  if (target.is_contiguous() && chunk.is_pending() && find_transposing_map(chunk) == nullptr) {
    fuse_in_core({chunk}, Access::store).store(target);
  } else {
    copy(evaluate_matrix_in_core(chunk.reshape({region.rows, region.cols})), target);
  }
}

void ChunkWriter::finish() {
  if (download_) std::exchange(download_, nullptr)->wait();
}

void compute_chunked_map(const Array& array, ChunkWriter& writer) {
  const std::vector<Region> regions = split_into_chunks(array);
  for (ChunkStream stream(array, regions); stream.advance();) {
    writer.write(regions[stream.get_step()], stream.get_chunk().value());
  }
  writer.finish();
}

}  // namespace gpur
