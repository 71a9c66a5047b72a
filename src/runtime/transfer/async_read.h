#pragma once

#include <memory>

namespace gpur {

class Buffer;

// Reads the first int of a buffer after the work queued so far. Unlike a download, it does not wait
// for work that is queued later.
class AsyncIntRead {
 public:
  explicit AsyncIntRead(const Buffer& buffer);
  ~AsyncIntRead();
  AsyncIntRead(const AsyncIntRead&) = delete;
  AsyncIntRead& operator=(const AsyncIntRead&) = delete;

  // Waits, interruptibly, for the read.
  int get() const;

 private:
  struct PendingRead;
  std::unique_ptr<PendingRead> read_;
};

}  // namespace gpur
