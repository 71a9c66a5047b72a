#include "exec/chunk_stream.h"

namespace gpur {

ChunkStream::ChunkStream(const Array& array, const std::vector<Region>& regions)
    : ChunkStream(static_cast<Size>(regions.size()), [array, regions](Size step) {
        Chunks chunks;
        chunks.push_back(std::make_unique<Chunk>(array, regions[step]));
        return chunks;
      }) {}

bool ChunkStream::advance() {
  if (++step_ >= step_count_) return false;
  if (step_ == 0) next_ = start_(0);
  current_.resize(next_.size());
  for (std::size_t k = 0; k < next_.size(); ++k) {
    if (next_[k]) current_[k] = next_[k]->get();
  }
  progress_.update(static_cast<double>(step_), static_cast<double>(step_count_));
  next_ = step_ + 1 < step_count_ ? start_(step_ + 1) : Chunks();
  return true;
}

}  // namespace gpur
