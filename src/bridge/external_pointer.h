// C++ objects that R's external pointers own. R runs the finalizers of one garbage collection in an
// unspecified order, so a user's finalizer may read an array that is already finalized. gpuR's
// finalizer therefore only queues the object for release, which happens at the next call from
// outside a finalizer, or at a later collection.
#pragma once

#include <Rcpp/Lightest>
#include <functional>

namespace gpur {

// A new external pointer. release(object) is called after that is garbage-collected.
SEXP make_owning_pointer(void* object, void (*release)(void*));

// Throws error_code::argument if a finalizer has resurrected `pointer` and its object is released.
void* get_owned_object(SEXP pointer);

// R can lose a finalizer or a weak reference that is created while a finalizer runs. This calls
// register_finalizer(x) now or as soon as that is safe, and keeps `x` alive until then.
void register_finalizer_deferred(SEXP x, void (*register_finalizer)(SEXP));

// Releases the queued objects and runs the deferred registrations. Never call it from a finalizer.
void run_deferred_releases();

// Calls `run_gc`, and releases the objects that it has collected.
void collect_and_release(const std::function<void()>& run_gc);

}  // namespace gpur
