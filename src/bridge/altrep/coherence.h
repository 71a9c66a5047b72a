// Keeps three things coherent: a device vector's Array, its host copy, and the parent of a view.
// Reading a view reads its parent, and a write to its host copy is written through to the parent.
//
// The host copy is downloaded on first use, and then lives as long as the vector.
#pragma once

#include "bridge/altrep/handle.h"

namespace gpur {

// The current elements. The host copy is uploaded first if it is dirty.
Array get_array(SEXP vector);

// The array that `vector` reads: its parent's if it is a view, and otherwise its own.
Array get_source_array(SEXP vector);

// The current elements of any R vector, on `device` and in no particular shape.
Array read_object(SEXP x, Device& device);

// The element type that the R vector `x` has on a device. It does not need a device.
DType get_dtype(SEXP x);

// Replaces the elements of `object` and of its parent, with none of the checks of overwrite().
void write_through(SEXP object, const Array& values);

// Updates the array of a view from its parent's.
void sync_with_parent(SEXP vector);

// Forces every view to synchronize before its host copy is read again.
void increment_view_version();

// Makes `vector` behave as a base R vector, for a user who has not asked for a gpuR object: it can
// be spilled, read in a forked child, and downloaded whatever options(gpuR.download) is.
void mark_as_ordinary(SEXP vector);

// Whether the R vector `x` has no gpuR class, and is or wraps such a vector.
bool is_ordinary_device_vector(SEXP x);

// The host copy of an ordinary vector, which becomes the caller's to modify.
SEXP release_host_copy(SEXP vector);

bool has_current_host_copy(SEXP vector);
SEXP get_host_copy(SEXP vector);  // R_NilValue if there is none, or it is stale
void make_host_copy(SEXP vector);

// Whether C code may have written to the host copy since it last equalled the array.
bool is_host_copy_dirty(SEXP vector);

// Whether make_host_copy() is running. R disables garbage collection inside a Dataptr method.
bool is_making_host_copy();

}  // namespace gpur
