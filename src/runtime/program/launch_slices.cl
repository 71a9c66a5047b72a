// Precedes each program on a device whose launches may run in slices, so that a slice's work-items
// get the indices that they have in the whole launch. The global offsets carry the slice's first
// work-group on axes 0 and 1, and then the number of work-groups of axis 0 that it omits.
#define SLICE_FUNCTION static inline __attribute__((always_inline)) size_t
SLICE_FUNCTION get_whole_group_id(uint axis) {
  return get_group_id(axis) + (axis < 2 ? get_global_offset(axis) : 0);
}
SLICE_FUNCTION get_whole_global_id(uint axis) {
  return get_whole_group_id(axis) * get_local_size(axis) + get_local_id(axis);
}
// Only axis 0 has a count, so a use of another one fails to build.
SLICE_FUNCTION get_whole_group_count_0(void) { return get_num_groups(0) + get_global_offset(2); }

#undef get_group_id
#undef get_global_id
#undef get_num_groups
#undef get_global_size
#define get_group_id get_whole_group_id
#define get_global_id get_whole_global_id
#define get_num_groups(axis) get_whole_group_count_##axis()
#define get_global_size(axis) (get_whole_group_count_##axis() * get_local_size(axis))
