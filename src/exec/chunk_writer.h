// Assembles a result from chunks.
#pragma once

#include <memory>

#include "exec/chunk.h"

namespace gpur {

class ChunkWriter {
 public:
  explicit ChunkWriter(const MatrixRef& target) : device_target_(target), type_(target.type) {}

  // Writes to host memory. Each download overlaps the work that is queued next.
  ChunkWriter(void* target, DType type) : host_target_(target), type_(type) {}

  void write(const Region& region, const Array& chunk);
  void finish();  // waits for the last download

  // The whole result if it is on the device; otherwise it has no buffer.
  const MatrixRef& get_device_target() const { return device_target_; }

 private:
  MatrixRef device_target_;
  void* host_target_ = nullptr;
  DType type_;
  std::unique_ptr<Staging::AsyncTransfer> download_;
};

// Computes the fusible `array` one chunk at a time. The result is bitwise that of a single kernel.
void compute_chunked_map(const Array& array, ChunkWriter& writer);

}  // namespace gpur
