// c = alpha * (the sum of the split-K partial results) + beta c, in a fixed order. Those are
// consecutive m x n matrices. A work-group reduces `group_elements` elements, and the lanes of one
// element divide its splits among them.
__kernel REQUIRE_LOCAL_SIZE(LOCAL_SIZE) void reduce_splits(long m, long n, int split_count,
                                                           int fill_mode, T alpha,
                                                           __global const T* partial, T beta,
                                                           MATRIX(c), int group_elements) {
  __local T sums[LOCAL_SIZE];
  const long element = (long)get_group_id(0) * group_elements + LOCAL_ID % group_elements;
  const long col = element / m, row = element - col * m;
  const int lane = LOCAL_ID / group_elements, lane_count = LOCAL_SIZE / group_elements;
  const bool in_bounds = col < n && fill_mode * (row - col) >= 0;
  T sum = ZERO;
  if (in_bounds) {
    _Pragma("unroll 8") for (int split = lane; split < split_count; split += lane_count) {
      sum += partial[element + split * m * n];
    }
  }
  sums[LOCAL_ID] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!in_bounds || lane > 0) return;
  for (int other_lane = 1; other_lane < lane_count; other_lane++)
    sum += sums[LOCAL_ID + other_lane * group_elements];
  store_with_beta(&AT(c, row, col), scale_by(alpha, sum), beta);
}
