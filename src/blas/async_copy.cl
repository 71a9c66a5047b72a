// Groups of asynchronous copies from global to local memory, on NVIDIA's sm_80 and later. Without
// ASYNC_COPY a kernel's copies are synchronous, and these do nothing.
#if ASYNC_COPY
INLINE void commit_copies(void) { __asm__ volatile("cp.async.commit_group;"); }
#define wait_for_copies(pending) \
  __asm__ volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")
#else
INLINE void commit_copies(void) {}
#define wait_for_copies(pending)
#endif
