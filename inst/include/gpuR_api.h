/* The C interface of gpuR, for packages that run their own OpenCL code on its objects. Put gpuR in
 * LinkingTo and Imports. vignette("kernels", package = "gpuR") has an example.
 *
 * Call these functions only from R's thread. This header needs none of OpenCL's: cast each handle
 * to the type that its comment names. */
#ifndef GPUR_API_H
#define GPUR_API_H

#include <R_ext/Rdynload.h>
#include <Rinternals.h>
#include <stdint.h>

/* A later version only adds members at the end of gpuR_api, so a built package keeps working. */
#define GPUR_API_VERSION 1

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, modernize-use-nullptr): this is C. */

/* Element types. In OpenCL C they are int, int, float, double, float2 and double2. */
enum { GPUR_LOGICAL, GPUR_INTEGER, GPUR_FLOAT, GPUR_DOUBLE, GPUR_FCOMPLEX, GPUR_DCOMPLEX };

/* For `cols`, to request a vector instead of a matrix. */
enum { GPUR_VECTOR = -1 };

/* An array on a device. Element (i, j), from 0, is element i + j * rows of the buffer, which may be
 * larger than the array. The buffer stays valid until release() or wrap(), even if the R object is
 * modified or collected. gpuR owns all the handles, and the members are read-only. */
typedef struct gpuR_array {
  void* buffer;  /* cl_mem */
  void* queue;   /* cl_command_queue. It is in-order, so its commands need no synchronization. */
  void* context; /* cl_context */
  void* device;  /* cl_device_id */
  int64_t rows;
  int64_t cols; /* 1 for a vector */
  int type;
  int is_matrix;
  void* owner; /* private to gpuR */
} gpuR_array;

/* The functions that return int return 0 on success. They never longjmp and never throw: after a
 * failure, which may be an interrupt, release your arrays, leave any C++ scopes, and call
 * raise_failure().
 *
 * `beside` is an array on the device to use. With NULL, an object stays on its own device and any
 * other value goes to the current one. */
typedef struct gpuR_api {
  int version; /* the latest that the installed gpuR implements */

  /* The elements of a gpuR object, or of a base R vector or matrix, which is uploaded. Other
   * objects may share the buffer, so it must not be written. */
  int (*read)(SEXP x, const gpuR_array* beside, gpuR_array* array);

  /* The same elements in a new buffer, which may be written. */
  int (*copy)(SEXP x, const gpuR_array* beside, gpuR_array* array);

  /* A new buffer, not initialised. */
  int (*allocate)(int type, int64_t rows, int64_t cols, const gpuR_array* beside,
                  gpuR_array* array);

  /* Wraps the array in an unprotected vclMatrix or vclVector, and releases it even on failure.
   * Enqueue no more writes to it. */
  int (*wrap)(gpuR_array* array, SEXP* object);

  /* Releases the buffer. Commands already on `queue` are safe, but wait first for those on any
   * other queue. It ignores an array that is zeroed, released, or the output of a failed call. */
  void (*release)(gpuR_array* array);

  /* Describes the last failure. The text is valid until the next call that can fail. */
  const char* (*failure_message)(void);

  /* Signals the last failure as an R condition with gpuR's classes, or resumes the interrupt.
   * Like Rf_error(), it calls LONGJMP. Call it before the .Call() that failed returns. */
  void (*raise_failure)(void);
} gpuR_api;

/* Loads gpuR and returns its functions. It calls LONGJMP if gpuR is missing or too old, so call it
 * once, from your R_init_ function, and keep the result. It makes no OpenCL call. */
static inline const gpuR_api* gpuR_connect(void) {
  typedef const gpuR_api* (*getter)(void);
  const gpuR_api* api;
  R_FindNamespace(PROTECT(Rf_mkString("gpuR")));
  UNPROTECT(1);
  api = ((getter)(void (*)(void))R_GetCCallable("gpuR", "gpuR_api"))();
  if (api->version < GPUR_API_VERSION) {
    Rf_error("this package needs version %d of gpuR's C interface and found %d: update gpuR",
             GPUR_API_VERSION, api->version);
  }
  return api;
}

/* NOLINTEND(modernize-use-using, modernize-use-nullptr) */

#ifdef __cplusplus
}
#endif

#endif
