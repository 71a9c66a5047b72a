// The two accumulators of a product of sparse matrices; see sparse/spgemm.cpp. Each writes a column
// index and a sum for every entry of the product, and leaves the index -1 elsewhere. Both add the
// terms of a sum in the order of the inner index.

// `order` sorts the terms of each row by their column.
__kernel void sum_sorted_terms(__global int* sum_columns, __global T* sums,
                               const __global int* columns, const __global T* terms,
                               const __global int* order, ROW_PARAMETERS) {
  FOR_EACH_ENTRY(entry, row) {
    const int column = columns[order[entry]];
    const bool is_first = entry == offsets[row] || columns[order[entry - 1]] != column;
    T sum = 0;
    for (long k = entry; is_first && k < offsets[row + 1] && columns[order[k]] == column; k++)
      sum += terms[order[k]];
    sum_columns[entry] = is_first ? column : -1;
    sums[entry] = sum;
  }
}

#if LOCAL_SIZE == 1
#define GLOBAL_BARRIER
#else
#define GLOBAL_BARRIER barrier(CLK_GLOBAL_MEM_FENCE)
#endif

// A work-group adds rows of b to one dense row. A row of b has distinct columns, so its entries do
// not conflict.
__kernel void accumulate_dense_rows(__global int* sum_columns, __global T* sums, long column_count,
                                    const __global long* a_offsets, const __global int* a_indices,
                                    const __global T* a_values, const __global long* b_offsets,
                                    const __global int* b_indices, const __global T* b_values) {
  const long row = get_group_id(0);
  sum_columns += row * column_count;
  sums += row * column_count;
  for (long column = get_local_id(0); column < column_count; column += LOCAL_SIZE) {
    sum_columns[column] = -1;
    sums[column] = 0;
  }
  for (long entry = a_offsets[row]; entry < a_offsets[row + 1]; entry++) {
    const long first = b_offsets[a_indices[entry]], end = b_offsets[a_indices[entry] + 1];
    const T factor = a_values[entry];
    GLOBAL_BARRIER;
    for (long k = first + get_local_id(0); k < end; k += LOCAL_SIZE) {
      sum_columns[b_indices[k]] = b_indices[k];
      sums[b_indices[k]] += factor * b_values[k];
    }
  }
}
