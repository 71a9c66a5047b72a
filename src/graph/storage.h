// Where the elements of a node are. Only exec/ moves a node from one state to another.
#pragma once

#include <memory>
#include <variant>

#include "array/dtype.h"

namespace gpur {

class Buffer;
class HostArray;
class MatrixSource;
struct Node;

namespace storage {

// Not computed yet: the node is lazy.
struct Pending {};

struct OnDevice {
  std::shared_ptr<Buffer> buffer;
};

// Spilled, or too large for the device.
struct OnHost {
  std::shared_ptr<HostArray> elements;
};

// Too large for the device, and read from its source at each use; see exec/external.h.
struct External {
  std::shared_ptr<MatrixSource> source;
};

// An assignment gave the node's buffer to `successor`; see exec/undo_log.h.
struct InUndoLog {
  std::shared_ptr<Node> successor;
  std::shared_ptr<Buffer> log;
  Size entry_count;
  Size log_offset;  // in bytes
};

}  // namespace storage

using Storage = std::variant<storage::Pending, storage::OnDevice, storage::OnHost,
                             storage::External, storage::InUndoLog>;

}  // namespace gpur
