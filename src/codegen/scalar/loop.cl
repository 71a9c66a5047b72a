// The loops of one element share an iteration budget. An element that exhausts it sets a flag, and
// those that start later get no budget, so an infinite loop costs one wave of work-items.
//
// The flag is read through the cache, which is coherent at least on the compute unit that sets it.
// It has two words, since a uniform load could use a separate cache that no write invalidates.
INLINE int get_iteration_budget(int max_iterations, __global int* loop_flag) {
  return loop_flag[get_local_id(0) & 1] ? 0 : max_iterations;
}

INLINE void set_loop_flag(__global int* loop_flag) { loop_flag[0] = loop_flag[1] = 1; }
