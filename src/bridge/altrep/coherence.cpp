#include "bridge/altrep/coherence.h"

#include "algorithms/assign.h"
#include "bridge/altrep/host_copy.h"
#include "bridge/altrep/pending_download.h"
#include "bridge/altrep/unwrap.h"
#include "bridge/borrowed_operands.h"
#include "bridge/download_policy.h"
#include "bridge/host_vector.h"
#include "bridge/upload_cache.h"
#include "exec/scheduler.h"
#include "runtime/host_callbacks.h"
#include "runtime/memory/dirty_tracker.h"

namespace gpur {
namespace {

// Counts the writes to all vectors, so that reading one element of a view need not check its
// parent.
std::uint64_t view_version = 0;

bool making_host_copy = false;

void note_float_operand(const Array& array, bool is_from_float) {
  if (!array.device().info().has_double && (is_from_float || is_single(array.type()))) {
    get_host_callbacks().has_float_operand = true;
  }
}

void track_host_copy(SEXP vector) {
  get_handle(vector).dirty_tracker =
      std::make_shared<DirtyTracker>(get_host_bytes(R_altrep_data2(vector)));
}

void refresh_host_copy(SEXP vector) {
  Handle& handle = get_handle(vector);
  handle.dirty_tracker = nullptr;
  download_into(R_altrep_data2(vector), handle.array);
  handle.host_copy_stale = false;
  if (handle.pointer_exposed) track_host_copy(vector);
}

void upload_host_copy(SEXP vector) {
  Handle& handle = get_handle(vector);
  SEXP copy = R_altrep_data2(vector);
  // Serialization also requests a writable pointer, and must not leave a third copy on the host.
  if (is_host_resident_copy(copy, handle.array)) return track_host_copy(vector);
  handle.dirty_tracker = nullptr;
  const DType type = is_single(handle.array.type()) ? get_narrowest_exact_dtype(copy)
                                                    : get_host_vector_dtype(copy);
  Device& device = handle.array.device();
  handle.array = handle.family == ClassFamily::gpu
                     ? upload_with_host_fallback(copy, device, type, false)
                     : upload_host_vector(copy, device, type);
  track_host_copy(vector);
  increment_view_version();
  if (!handle.view_spec) return;
  write_through(vector, Array(handle.array));
  sync_with_parent(vector);
  handle.host_copy_stale = false;
}

// `vector` must not be a view.
void set_array(SEXP vector, const Array& array) {
  Handle& handle = get_handle(vector);
  handle.array = retain(array);
  handle.view_spec.reset();
  handle.is_ordinary = false;
  handle.pending_download = nullptr;
  handle.host_elements = nullptr;
  handle.host_copy_stale = R_altrep_data2(vector) != R_NilValue;
  // C code that has retained a pointer will not request it again.
  if (handle.pointer_exposed) refresh_host_copy(vector);
}

SEXP download_host_copy(const Handle& handle) {
  const std::shared_ptr<PendingDownload>& pending = handle.pending_download;
  if (pending && pending->get_elements()) {
    const bool is_shared = pending.use_count() > 1;
    return is_shared
               ? download_off_heap(make_host_leaf(handle.array.device(), pending->get_elements()))
               : wrap_off_heap(pending->get_elements());
  }
  constexpr Size min_off_heap_length = 4096;
  const Array array = handle.array;
  return handle.is_result && array.length() >= min_off_heap_length ? download_off_heap(array)
                                                                   : download_to_host_vector(array);
}

void write_to_parent(SEXP view, const Array& values) {
  SEXP parent = get_view_parent(view);
  const IndexMap index_map = get_view_index_map(view);
  const Array parent_array = read_object(parent, values.device());
  if (values.length() == parent_array.length()) return write_through(parent, values);
  const Array indices = iota(values.device(), index_map, values.length());
  write_through(parent, assign(parent_array, indices, values, is_spillable_object(parent)));
}

}  // namespace

Array get_array(SEXP vector) {
  sync_with_parent(vector);
  const Handle& handle = get_handle(vector);
  mark_recently_used(handle);
  if (is_host_copy_dirty(vector)) upload_host_copy(vector);
  note_float_operand(handle.array, handle.is_from_float);
  return handle.array;
}

Array get_source_array(SEXP vector) {
  const bool reads_parent = is_view(vector) && !get_handle(vector).pointer_exposed;
  return reads_parent ? read_object(get_view_parent(vector), get_device(vector))
                      : get_array(vector);
}

Array read_object(SEXP x, Device& device) {
  if (SEXP vector = find_device_vector(x)) {
    require_same_device(device, get_device(vector));
    return get_array(vector);
  }
  Array array = get_class_family(x) != ClassFamily::none
                    ? upload_object(x, device)
                    : upload_host_vector(x, device, get_host_vector_dtype(x));
  note_float_operand(array, false);
  return array;
}

DType get_dtype(SEXP x) {
  SEXP vector = find_device_vector(x);
  return vector != nullptr ? get_array(vector).type() : get_upload_dtype(x);
}

void write_through(SEXP object, const Array& values) {
  SEXP vector = find_device_vector(object);
  if (vector != nullptr && is_view(vector)) return write_to_parent(vector, values);
  const Array array = cast(values, get_dtype(object));
  if (is_spillable_object(object) || array.device().is_host()) {
    materialize(array);
  } else {
    evaluate(array);
  }
  copy_borrowed_operands(array);
  increment_view_version();
  if (vector != nullptr) {
    set_array(unshare_device_vector(object), array);
  } else {
    download_into(object, array);
    cache_upload(object, array);
  }
}

void sync_with_parent(SEXP vector) {
  Handle& handle = get_handle(vector);
  if (!handle.view_spec) return;
  if (const std::optional<Array>& snapshot = handle.view_spec->snapshot) {
    handle.array = retain(reindex(*snapshot, handle.view_spec->index_map, handle.array.shape()));
    handle.view_spec.reset();
    return;
  }
  const Array parent = read_object(get_view_parent(vector), handle.array.device());
  if (parent.node() != handle.view_spec->source.lock()) {
    handle.array = retain(reindex(parent, handle.view_spec->index_map, handle.array.shape()));
    handle.view_spec->source = parent.node();
    handle.host_copy_stale = R_altrep_data2(vector) != R_NilValue;
  }
  handle.view_spec->synced_version = view_version;
}

void increment_view_version() { ++view_version; }

bool has_current_host_copy(SEXP vector) {
  if (R_altrep_data2(vector) == R_NilValue) return false;
  const Handle& handle = get_handle(vector);
  return !handle.host_copy_stale &&
         (!handle.view_spec || handle.view_spec->synced_version == view_version);
}

SEXP get_host_copy(SEXP vector) {
  if (R_altrep_data2(vector) != R_NilValue) sync_with_parent(vector);
  return has_current_host_copy(vector) ? R_altrep_data2(vector) : R_NilValue;
}

void make_host_copy(SEXP vector) {
  const ScopedValue scope(making_host_copy, true);
  sync_with_parent(vector);
  if (has_current_host_copy(vector)) return;
  Handle& handle = get_handle(vector);
  if (!handle.is_ordinary) report_implicit_download(Array(handle.array));
  if (R_altrep_data2(vector) != R_NilValue) return refresh_host_copy(vector);
  R_set_altrep_data2(vector, download_host_copy(handle));
  handle.pending_download = nullptr;
}

void mark_as_ordinary(SEXP vector) {
  collect_pending_downloads(true);
  set_class_family(vector, ClassFamily::gpu);
  Handle& handle = get_handle(vector);
  handle.is_ordinary = true;
  handle.pending_download = std::make_shared<PendingDownload>(handle.array);
}

bool is_ordinary_device_vector(SEXP x) {
  SEXP vector = find_device_vector(x);
  return vector != nullptr && get_handle(vector).is_ordinary &&
         get_class_family(x) == ClassFamily::none;
}

SEXP release_host_copy(SEXP vector) {
  make_host_copy(vector);
  SEXP copy = R_altrep_data2(vector);
  R_set_altrep_data2(vector, R_NilValue);
  get_handle(vector).host_elements = nullptr;
  return copy;
}

bool is_host_copy_dirty(SEXP vector) {
  const Handle& handle = get_handle(vector);
  return handle.pointer_exposed && !handle.host_copy_stale &&
         (!handle.dirty_tracker ||
          handle.dirty_tracker->is_dirty(get_host_bytes(R_altrep_data2(vector))));
}

bool is_making_host_copy() { return making_host_copy; }

}  // namespace gpur
