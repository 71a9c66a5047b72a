#include "bridge/upload_cache.h"

#include <algorithm>
#include <unordered_map>

#include "bridge/altrep/anchor.h"
#include "bridge/altrep/handle.h"
#include "bridge/class_family.h"
#include "bridge/external_pointer.h"
#include "bridge/host_vector.h"
#include "bridge/operand_cache.h"
#include "exec/scheduler.h"
#include "exec/spill.h"
#include "runtime/memory/dirty_tracker.h"

namespace gpur {
namespace {

struct CachedUpload {
  std::optional<Array> array;
  bool is_spillable = false;
  std::optional<DirtyTracker> dirty_tracker;  // set whenever `array` is
  std::weak_ptr<Node> borrower;  // weak, since a node that borrows the object keeps it alive
};

// Never destroyed, since the drivers may be unloaded first.
auto& upload_cache = *new std::unordered_map<SEXP, CachedUpload>();

// R has no finalizers for vectors, but it has for an external pointer among their attributes. Until
// that is collected the watcher protects `x`, so R neither reuses its address nor modifies it.
void register_cache_finalizer(SEXP x) {
  const Rcpp::Shield<SEXP> new_watcher(R_MakeExternalPtr(nullptr, ensure_own_anchor(x), x));
  register_finalizer_deferred(new_watcher, [](SEXP watcher) {
    R_RegisterCFinalizerEx(
        watcher, [](SEXP pointer) { upload_cache.erase(R_ExternalPtrProtected(pointer)); }, FALSE);
    R_MakeWeakRef(R_ExternalPtrTag(watcher), watcher, R_NilValue, FALSE);
    R_SetExternalPtrTag(watcher, R_NilValue);
  });
  MARK_NOT_MUTABLE(x);
}

std::optional<Array> find_current_upload(SEXP x) {
  const std::optional<Array> array = find_last_upload(x);
  if (!array || borrows_from(*array, x)) return array;
  const std::optional<DirtyTracker>& tracker = upload_cache.at(x).dirty_tracker;
  return tracker && !tracker->is_dirty(get_host_bytes(x)) ? array : std::nullopt;
}

}  // namespace

Array upload_object(SEXP x, Device& device) {
  if (auto cached = find_current_upload(x); cached && &cached->device() == &device) return *cached;
  const DType type = get_upload_dtype(x);
  Array array = is_spillable_object(x) ? upload_with_host_fallback(x, device, type)
                                       : upload_host_vector(x, device, type);
  cache_upload(x, array);
  return array;
}

void cache_upload(SEXP x, const Array& array) {
  if (upload_cache.count(x) == 0) register_cache_finalizer(x);
  CachedUpload& upload = upload_cache[x];
  upload.is_spillable = is_spillable_object(x);
  upload.array.reset();
  upload.dirty_tracker.reset();
  upload.borrower = array.node();
  if (borrows_from(array, x)) return;
  upload.dirty_tracker.emplace(get_host_bytes(x));
  upload.array = array;
}

std::optional<Array> find_last_upload(SEXP x) {
  const auto entry = upload_cache.find(x);
  if (entry == upload_cache.end()) return std::nullopt;
  const std::shared_ptr<Node> node = entry->second.borrower.lock();
  return node && borrows_from(Array(node), x) ? Array(node) : entry->second.array;
}

DType get_upload_dtype(SEXP x) {
  if (!has_float_class(x)) return get_host_vector_dtype(x);
  const std::optional<Array> cached = find_current_upload(x);
  return cached ? cached->type() : get_narrowest_exact_dtype(x);
}

void clear_upload_cache() {
  for (auto& entry : upload_cache) entry.second.array.reset();
}

void evict_arrays(Device& device, std::uint64_t bytes) {
  const MemoryPool& memory = device.memory();
  const std::uint64_t target_bytes = memory.used_bytes() - std::min(bytes, memory.used_bytes());
  launch_deferred_reduction();
  evict_cached_operands(device, target_bytes);
  std::vector<Array> spillable, pinned;
  for (auto& entry : upload_cache) {
    std::optional<Array>& array = entry.second.array;
    if (!array || &array->device() != &device || !array->is_on_device()) continue;
    if (array->node().use_count() > 1) {
      (entry.second.is_spillable ? spillable : pinned).push_back(*array);
    } else if (memory.used_bytes() > target_bytes) {
      array.reset();
    }
  }
  if (memory.used_bytes() <= target_bytes) return;
  list_live_arrays(device, spillable, pinned);
  spill_to_host(spillable, pinned, memory.used_bytes() - target_bytes);
}

}  // namespace gpur
