// The state of a device vector. Each `vector` in bridge/altrep/ is a result of
// find_device_vector().
//
// Its external pointer owns a Handle, and its data2 is the host copy, which R's own code reads. The
// pointer's protected value is the parent of a view. Its tag is the view's own R object, or the
// view that the vector duplicates.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "bridge/class_family.h"
#include "graph/array.h"

namespace gpur {

class DirtyTracker;
class PendingDownload;

// The part of its parent that a view aliases.
struct ViewSpec {
  IndexMap index_map;
  std::weak_ptr<Node> source;  // the parent's array, from which the view's was last derived
  std::uint64_t synced_version = 0;
  // A duplicate of a view has no parent. It keeps the parent's array here until it is first read.
  std::optional<Array> snapshot = std::nullopt;
};

struct Handle {
  Array array;
  // C code has received a writable pointer to the host copy, and may still hold it.
  bool pointer_exposed = false;
  std::shared_ptr<DirtyTracker> dirty_tracker = nullptr;  // set by the first upload after that
  bool host_copy_stale = false;                           // the host copy is older than `array`
  std::optional<ViewSpec> view_spec = std::nullopt;
  std::weak_ptr<Node> origin = {};  // for a duplicate of a view, that view's source array
  ClassFamily family = ClassFamily::none;
  bool fits_in_buffer = true;  // when the vector was created; true if it need not be stored
  // Created by make_device_vector(), which can run the garbage collector, and not by duplication.
  bool is_result = false;
  bool is_from_float = false;  // see HostCallbacks::has_float_operand
  bool is_ordinary = false;    // see mark_as_ordinary()
  // An ordinary vector has one, which its duplicates share, until it has a host copy.
  std::shared_ptr<PendingDownload> pending_download = nullptr;
  const void* host_elements = nullptr;  // of a current host copy; never set for a view
  std::list<Handle>::iterator registry_entry = {};
};

// The external pointer for a new vector, which owns a copy of `handle`.
SEXP make_handle(const Handle& handle);
Handle& get_handle(SEXP vector);

Device& get_device(SEXP vector);

// The family determines whether the data may be spilled. Throws if it may not and does not fit.
void set_class_family(SEXP vector, ClassFamily family);

void mark_recently_used(const Handle& handle);

// Appends the arrays of the gpu* and the vcl* objects on `device`, the most recently used first.
void list_live_arrays(const Device& device, std::vector<Array>& spillable,
                      std::vector<Array>& pinned);

bool is_view(SEXP vector);
SEXP get_view_parent(SEXP vector);  // R_NilValue unless `vector` is a view
IndexMap get_view_index_map(SEXP vector);

}  // namespace gpur
