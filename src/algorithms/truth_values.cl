// Sets bit 0 of *flags if any element is FALSE, and bit 1 if any is TRUE. As in map.cl, a
// work-group handles LOCAL_SIZE * PER_ITEM consecutive elements.
__kernel void find_truth_values(volatile __global int* flags, long length, INPUT_PARAMETERS) {
  const long first = (long)get_group_id(0) * (LOCAL_SIZE * PER_ITEM) + get_local_id(0);
  const long end = min(first + LOCAL_SIZE * PER_ITEM, length);
  int item_flags = 0;
  for (long i = first; i < end; i += LOCAL_SIZE) {
    const int value = READ(i);
    item_flags |= value == NA ? 0 : value ? 2 : 1;
  }
  __local int group_flags;
  if (get_local_id(0) == 0) group_flags = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_or(&group_flags, item_flags);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atomic_or(flags, group_flags);
}
