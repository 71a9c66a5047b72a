// Shared by the filters. The score of a query q and a reference r is q . r + biases[r]. Where it
// reaches the query's threshold, r is appended to the query's candidates, in any order. Their count
// keeps growing beyond `capacity`.
#define FILTER_PARAMETERS                                                                        \
  __global const float *restrict queries, long padded_query_count, int first_query,              \
      int query_count, __global const float *restrict references, long padded_reference_count,   \
      int first_reference, int reference_count, int cols, __global const float *restrict biases, \
      __global const float *restrict thresholds, __global int *candidate_counts,                 \
      __global int *candidates, int capacity

// `row` counts from `first_query`, and `col` from `first_reference`.
#define GET_THRESHOLD(row) ((row) < query_count ? thresholds[first_query + (row)] : INFINITY)
#define APPEND_CANDIDATE(row, col)                                                          \
  if ((col) < reference_count) {                                                            \
    const int slot = atomic_inc(candidate_counts + first_query + (row));                    \
    if (slot < capacity) candidates[(long)(row)*capacity + slot] = first_reference + (col); \
  }
