// Analysis of a sparse pattern; see sparse/pattern.h.

// The middle column index of a row, or -1 if the row is empty or invalid.
INLINE long get_middle_index(const __global long* offsets, const __global int* indices,
                             long entry_count) {
  const long first = offsets[0], end = offsets[1];
  return first >= 0 && first < end && end <= entry_count ? indices[(first + end) / 2] : -1;
}

// Sets summary[0] if `offsets` is invalid, and raises summary[2] to the length of the longest row.
// For a sample of the rows, adds 1 to summary[3] if the next row has nearly the same column
// indices, and otherwise -1.
__kernel void validate_offsets(__global int* summary, const __global int* indices,
                               int max_short_length, ROW_PARAMETERS) {
  const long row = GLOBAL_ID;
  if (row == 0 && (offsets[0] != 0 || offsets[row_count] != entry_count)) atomic_max(summary, 1);
  if (row >= row_count) return;
  const long first = offsets[row], end = offsets[row + 1];
  if (first < 0 || end < first) {
    atomic_max(summary, 1);
  } else if (end - first > max_short_length) {
    atomic_max(summary + 2, convert_int_sat(end - first));
  }
  if (row % 61 == 0 && row + 1 < row_count) {
    const long current = get_middle_index(offsets + row, indices, entry_count);
    const long next = get_middle_index(offsets + row + 1, indices, entry_count);
    if (current >= 0 && next >= 0) atomic_add(summary + 3, abs(next - current) <= 8 ? 1 : -1);
  }
}

// Sets summary[1] if `indices` is invalid.
__kernel void validate_indices(__global int* summary, const __global int* restrict indices,
                               int column_count, ROW_PARAMETERS) {
  bool is_valid = true;
  FOR_EACH_ENTRY(entry, row) {
    const int index = indices[entry];
    const int previous = entry > 0 && entry != offsets[row] ? indices[entry - 1] : -1;
    is_valid = is_valid && index >= 0 && index > previous && index < column_count;
  }
  if (!is_valid) atomic_max(summary + 1, 1);
}

__kernel void expand_offsets(__global int* rows, ROW_PARAMETERS) {
  FOR_EACH_ENTRY(entry, row) rows[entry] = row;
}

// The entry at each of `count` pairs of subscripts, or -1. Null subscripts are the diagonal's.
__kernel void find_entries(__global long* entries, long count, const __global int* rows,
                           const __global int* columns, const __global long* offsets,
                           const __global int* indices, int row_count) {
  const long k = GLOBAL_ID;
  if (k >= count) return;
  const int row = rows ? rows[k] : k, column = columns ? columns[k] : k;
  const bool is_valid = row >= 0 && row < row_count;
  const long end = is_valid ? offsets[row + 1] : 0;
  const long entry = search_indices(indices, is_valid ? offsets[row] : 0, end, column);
  entries[k] = entry < end && indices[entry] == column ? entry : -1;
}

// offsets[i] is the number of elements of `sorted` that are below i.
__kernel void compress_indices(__global long* offsets, long count, const __global int* sorted,
                               long length) {
  if (GLOBAL_ID < count) offsets[GLOBAL_ID] = search_indices(sorted, 0, length, GLOBAL_ID);
}

// The row of each entry first_entry + entries[k], and its index within that row.
__kernel void locate_entries(__global int* rows, __global int* row_entries,
                             const __global int* entries, long first_entry, long count,
                             const __global long* offsets, long row_count) {
  if (GLOBAL_ID >= count) return;
  const long entry = first_entry + entries[GLOBAL_ID];
  const long row = search_offsets(offsets, 1, row_count, entry + 1) - 1;
  rows[GLOBAL_ID] = row;
  row_entries[GLOBAL_ID] = entry - offsets[row];
}

// Splits the merge path, which visits each row's entries and then its end, every `tile_length`
// steps. A split inside a row of up to `max_unsplit_length` entries moves back to the row's start.
// `split_rows` receives the row that is split, or -1, and `first_columns` the column index of each
// tile's first entry.
__kernel void partition_merge_path(__global long* tile_starts, __global int* split_rows,
                                   __global int* first_columns, int tile_count, int tile_length,
                                   int max_unsplit_length, const __global int* indices,
                                   ROW_PARAMETERS) {
  if (GLOBAL_ID > tile_count) return;
  const long path_index = min(GLOBAL_ID * tile_length, row_count + entry_count);
  long row = 0, last = row_count;
  while (row < last) {
    const long middle = last - (last - row) / 2;
    if (middle + offsets[middle] <= path_index) {
      row = middle;
    } else {
      last = middle - 1;
    }
  }
  const long first = offsets[row];
  const long entry =
      row < row_count && offsets[row + 1] - first > max_unsplit_length ? path_index - row : first;
  tile_starts[2 * GLOBAL_ID] = row;
  tile_starts[2 * GLOBAL_ID + 1] = entry;
  split_rows[GLOBAL_ID] = entry > first ? row : -1;
  if (GLOBAL_ID < tile_count) first_columns[GLOBAL_ID] = entry < entry_count ? indices[entry] : 0;
}
