// Kernels that move the entries of compressed rows; see sparse/restructure.h.
#define TARGET_PARAMETERS __global int* restrict target_indices, __global T* restrict target_values
#define SOURCE_PARAMETERS const __global int* restrict indices, const __global T* restrict values

// The first entry and the length of each of `rows`. One more length is 0, for the prefix sum.
__kernel void measure_rows(__global long* starts, __global long* lengths, const __global int* rows,
                           long count, const __global long* offsets) {
  const long k = GLOBAL_ID;
  if (k == count) lengths[k] = 0;
  if (k >= count) return;
  if (starts) starts[k] = offsets[rows[k]];
  lengths[k] = offsets[rows[k] + 1] - offsets[rows[k]];
}

// Copies each row from source_starts[row] to target_starts[row].
__kernel void copy_rows(TARGET_PARAMETERS, const __global long* target_starts, SOURCE_PARAMETERS,
                        const __global long* source_starts, int index_shift, ROW_PARAMETERS) {
  FOR_EACH_ENTRY(entry, row) {
    const long k = entry - offsets[row], source = source_starts[row] + k;
    target_indices[target_starts[row] + k] = indices[source] + index_shift;
    target_values[target_starts[row] + k] = values[source];
  }
}

// Copies the entries to their positions among those of another matrix, with which they share none.
__kernel void merge_rows(TARGET_PARAMETERS, SOURCE_PARAMETERS, const __global long* other_offsets,
                         const __global int* other_indices, ROW_PARAMETERS) {
  FOR_EACH_ENTRY(entry, row) {
    const long target = entry + search_indices(other_indices, other_offsets[row],
                                               other_offsets[row + 1], indices[entry]);
    target_indices[target] = indices[entry];
    target_values[target] = values[entry];
  }
}

// `words` has a bit for each entry that is kept, and `word_ranks` counts those before each word.
#define MASK_PARAMETERS \
  const __global uint *restrict words, const __global long *restrict word_ranks
#define RANK(entry) \
  (word_ranks[(entry) >> 5] + popcount(words[(entry) >> 5] & ((1u << ((entry)&31)) - 1)))

__kernel void filter_offsets(__global long* target_offsets, MASK_PARAMETERS,
                             const __global long* offsets, long count) {
  if (GLOBAL_ID < count) target_offsets[GLOBAL_ID] = RANK(offsets[GLOBAL_ID]);
}

// A null `index_map` is the identity.
__kernel void filter_entries(TARGET_PARAMETERS, SOURCE_PARAMETERS, MASK_PARAMETERS,
                             const __global int* restrict index_map, ROW_PARAMETERS) {
  const long first = get_group_id(0) * BLOCK_LENGTH + get_local_id(0);
  UNROLL_ON_GPU(4) for (int k = 0; k < ENTRIES_PER_ITEM; k++) {
    const long entry = first + k * LOCAL_SIZE;
    if (entry >= entry_count || (words[entry >> 5] >> (entry & 31) & 1) == 0) continue;
    const long target = RANK(entry);
    target_indices[target] = index_map ? index_map[indices[entry]] : indices[entry];
    target_values[target] = values[entry];
  }
}
