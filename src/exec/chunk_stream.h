// Iterates over chunks, uploading those of the next step while the caller works on the current one.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "exec/chunk.h"
#include "runtime/progress.h"

namespace gpur {

class ChunkStream {
 public:
  using Chunks = std::vector<std::unique_ptr<Chunk>>;

  // start(step) makes one chunk for each operand. A null one keeps that operand's previous chunk.
  ChunkStream(Size step_count, std::function<Chunks(Size)> start)
      : step_count_(step_count), start_(std::move(start)) {}

  // The `regions` of one array.
  ChunkStream(const Array& array, const std::vector<Region>& regions);

  // Moves to the first or the next step, and waits for its chunks. False after the last.
  bool advance();

  Size get_step() const { return step_; }

  // Empty if no step so far has made a chunk for `operand`.
  const std::optional<Array>& get_chunk(std::size_t operand = 0) const { return current_[operand]; }

 private:
  Size step_count_, step_ = -1;
  std::function<Chunks(Size)> start_;
  Chunks next_;
  std::vector<std::optional<Array>> current_;
  Progress progress_{"Streaming"};
};

}  // namespace gpur
