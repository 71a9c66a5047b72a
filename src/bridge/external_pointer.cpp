#include "bridge/external_pointer.h"

#include <cstdint>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "bridge/r_call.h"
#include "runtime/error.h"
#include "runtime/memory/host_memory.h"

namespace gpur {
namespace {

struct OwnedObject {
  std::unique_ptr<void, void (*)(void*)> object;
  SEXP pointer;
};

// Never destroyed, since the drivers may be unloaded first.
auto& release_queue = *new std::deque<std::unique_ptr<OwnedObject>>();
std::uint64_t total_queued_count = 0;

auto& deferred_registrations = *new std::vector<std::pair<Rcpp::RObject, void (*)(SEXP)>>();

// Releases the objects that were queued before `marker` was created.
void release_up_to(SEXP marker) {
  const auto count = static_cast<std::uint64_t>(Rf_asReal(R_ExternalPtrTag(marker)));
  while (total_queued_count - release_queue.size() < count) release_queue.pop_front();
}

// The finalizer of a marker frees host memory even if gpuR is not called again. Each object has its
// own marker, since R may lose some.
void queue_for_release(SEXP pointer) {
  constexpr std::uint64_t min_bytes_for_marker = std::uint64_t{16} << 20;
  release_queue.emplace_back(static_cast<OwnedObject*>(R_ExternalPtrAddr(pointer)));
  ++total_queued_count;
  R_ClearExternalPtr(pointer);
  if (get_host_allocated_bytes() < min_bytes_for_marker) return;
  const Rcpp::Shield<SEXP> count(Rf_ScalarReal(static_cast<double>(total_queued_count)));
  const Rcpp::Shield<SEXP> marker(R_MakeExternalPtr(nullptr, count, R_NilValue));
  R_RegisterCFinalizerEx(marker, release_up_to, FALSE);
}

}  // namespace

SEXP make_owning_pointer(void* object, void (*release)(void*)) {
  auto owned = std::make_unique<OwnedObject>(OwnedObject{{object, release}, nullptr});
  const Rcpp::Shield<SEXP> pointer(R_MakeExternalPtr(nullptr, R_NilValue, R_NilValue));
  register_finalizer_deferred(pointer,
                              [](SEXP x) { R_RegisterCFinalizerEx(x, queue_for_release, FALSE); });
  owned->pointer = pointer;
  R_SetExternalPtrAddr(pointer, owned.release());
  return pointer;
}

void* get_owned_object(SEXP pointer) {
  if (const auto* owned = static_cast<OwnedObject*>(R_ExternalPtrAddr(pointer))) {
    return owned->object.get();
  }
  // In reverse, since an earlier pointer may have had the same address.
  for (auto entry = release_queue.rbegin(); entry != release_queue.rend(); ++entry) {
    if ((*entry)->pointer == pointer) return (*entry)->object.get();
  }
  fail(error_code::argument,
       "this gpuR object was unreachable when a finalizer stored it, and its data has been freed. "
       "A finalizer can read such an object, but must store x[] or deepcopy(x) instead.");
}

void register_finalizer_deferred(SEXP x, void (*register_finalizer)(SEXP)) {
  if (!may_be_in_finalizer()) return register_finalizer(x);
  deferred_registrations.emplace_back(x, register_finalizer);
}

void run_deferred_releases() {
  while (!release_queue.empty()) release_queue.pop_front();
  for (const auto& [x, register_finalizer] : deferred_registrations) register_finalizer(x);
  deferred_registrations.clear();
}

void collect_and_release(const std::function<void()>& run_gc) {
  // R does not nest finalizers, so if this one runs, the caller is not in a finalizer.
  static bool finalizers_ran;
  finalizers_ran = false;
  R_RegisterCFinalizerEx(
      Rcpp::Shield<SEXP>(R_MakeExternalPtr(nullptr, R_NilValue, R_NilValue)),
      [](SEXP) { finalizers_ran = true; }, FALSE);
  run_gc();
  if (may_be_in_finalizer() && !finalizers_ran) return;
  const bool had_deferred_registrations = !deferred_registrations.empty();
  run_deferred_releases();
  if (!had_deferred_registrations) return;
  run_gc();
  run_deferred_releases();
}

}  // namespace gpur
