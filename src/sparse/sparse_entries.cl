// Searches in compressed rows, and a loop over their entries; see sparse/entry_kernels.h.
#define GLOBAL_ID ((long)get_global_id(0))

DEFINE_LOWER_BOUND(search_indices, int, long, long)
DEFINE_LOWER_BOUND(search_offsets, long, long, long)

// The row of `entry`, by an exponential search from `row`, which must not be after it.
INLINE long find_row(const __global long* offsets, long row_count, long row, long entry) {
  long step = 1;
  for (; row + step < row_count && offsets[row + step] <= entry; step *= 2) row += step;
  return search_offsets(offsets, row + 1, min(row + step, row_count), entry + 1) - 1;
}

#define ROW_PARAMETERS const __global long *restrict offsets, long row_count, long entry_count

// Loops over this work-item's entries. Work-groups have equally many, whatever the row lengths.
#define BLOCK_LENGTH ((long)LOCAL_SIZE * ENTRIES_PER_ITEM)
#define FOR_EACH_ENTRY(entry, row)                                                    \
  for (long entry = get_group_id(0) * BLOCK_LENGTH + get_local_id(0), row = 0,        \
            block_end = min((long)(get_group_id(0) + 1) * BLOCK_LENGTH, entry_count); \
       entry < block_end && (row = find_row(offsets, row_count, row, entry)) >= 0;    \
       entry += LOCAL_SIZE)
