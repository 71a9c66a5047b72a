// result[, k] = x[row_indices, k], with 0 for an index that is out of bounds.
__kernel void gather_columns(__global T* result, const __global T* x,
                             const __global long* row_indices, long count, long source_rows,
                             long groups_per_column) {
  const long column = get_group_id(0) / groups_per_column;
  const long i = get_global_id(0) - column * groups_per_column * get_local_size(0);
  if (i >= count) return;
  const long row = row_indices[i];
  result[column * count + i] = row >= 0 && row < source_rows ? x[column * source_rows + row] : 0;
}
