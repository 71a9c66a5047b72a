// The product of a matrix and COLS vectors, bound by the rate at which `a` is read or
// computed. A work-group computes local_size_m * ITEM_ROWS rows. `k_major` means that `a` has its
// smaller stride along k. With one vector, grid axis 2 repeats the product for each further one.

#if FUSED
// `a` is a fused input of `input_rows` rows, or with TRANSPOSED its transpose. This launch starts
// at its k index `first_k`.
#define FUSED_PARAMETERS , long first_k, long input_rows, INPUT_PARAMETERS
#if TRANSPOSED
#define FETCH_A(row, k_index) FETCH_AT(first_k + (k_index), row, input_rows)
#else
#define FETCH_A(row, k_index) FETCH_AT(row, first_k + (k_index), input_rows)
#endif
#else
#define FUSED_PARAMETERS
#define Operands T
#define FETCH_A(row, k_index) AT(a, row, k_index)
#define COMPUTE(x) (x)
#define SET_OPERANDS(target, source) target = source
#endif

// Out-of-bounds rows are clamped to the last, and their sums are not stored.
#define FOR_EACH_VECTOR(j) UNROLL for (int j = 0; j < COLS; j++)
#define LOAD_B(j, k_index) conjugate_if(conjugate_b, AT(b, j, k_index))
#define STORE_SUM(row, j, sum) \
  store_with_beta(&AT(c, row, j), scale_by(alpha, conjugate_if(conjugate_sum, sum)), beta)

// Adds `steps` k indices, `k_stride` apart, to the sums of the `row_count` rows in `rows`.
#define ACCUMULATE_STEPS(sums, rows, row_count, k_index, steps, k_stride)                       \
  {                                                                                             \
    Operands loaded[steps][row_count];                                                          \
    UNROLL for (int step = 0; step < steps; step++) {                                           \
      UNROLL for (int i = 0; i < row_count; i++) {                                              \
        SET_OPERANDS(loaded[step][i], FETCH_A(rows[i], k_index + step * k_stride));             \
      }                                                                                         \
    }                                                                                           \
    UNROLL for (int step = 0; step < steps; step++) {                                           \
      UNROLL for (int i = 0; i < row_count; i++) {                                              \
        const T element = COMPUTE(loaded[step][i]);                                             \
        FOR_EACH_VECTOR(j) {                                                                    \
          sums[j][i] = multiply_add(element, LOAD_B(j, k_index + step * k_stride), sums[j][i]); \
        }                                                                                       \
      }                                                                                         \
    }                                                                                           \
  }

__kernel REQUIRE_LOCAL_SIZE(LOCAL_SIZE) void gemv(GEMM_PARAMETERS, int local_size_m,
                                                  int k_major FUSED_PARAMETERS) {
  const long first_row = (long)get_group_id(0) * local_size_m * ITEM_ROWS, split = get_group_id(1);
  const long k_start = split * k_per_split, k_end = min(k, k_start + k_per_split);
  b += get_group_id(2) * b_row_stride;
  c += split * split_stride + get_group_id(2) * c_col_stride;

#if LOCAL_SIZE == 1
  // A CPU reads `a` in memory order: four rows at a time if k-major, else a column at a time.
  const int row_count = min(m - first_row, (long)ITEM_ROWS);
  T sums[COLS][ITEM_ROWS];
  if (k_major) {
    for (int first = 0; first < row_count; first += 4) {
      long rows[4];
      T block_sums[COLS][4] = {0};
      UNROLL for (int i = 0; i < 4; i++) rows[i] = min(first_row + first + i, m - 1);
      for (long k_index = k_start; k_index < k_end; k_index++) {
        ACCUMULATE_STEPS(block_sums, rows, 4, k_index, 1, 1)
      }
      FOR_EACH_VECTOR(j) UNROLL for (int i = 0; i < 4; i++) sums[j][first + i] = block_sums[j][i];
    }
  } else {
    FOR_EACH_VECTOR(j) for (int i = 0; i < row_count; i++) sums[j][i] = ZERO;
    for (long k_index = k_start; k_index < k_end; k_index++) {
      T factors[COLS];
      FOR_EACH_VECTOR(j) factors[j] = LOAD_B(j, k_index);
      for (int i = 0; i < row_count; i++) {
        const Operands operands = FETCH_A(first_row + i, k_index);
        const T element = COMPUTE(operands);
        FOR_EACH_VECTOR(j) sums[j][i] = multiply_add(element, factors[j], sums[j][i]);
      }
    }
  }
  for (int j = 0; j < COLS; j++) {
    for (int i = 0; i < row_count; i++) STORE_SUM(first_row + i, j, sums[j][i]);
  }
#else
  // The work-group is local_size_m x local_size_k, arranged so that its loads are coalesced.
  __local T shared[ITEM_ROWS][LOCAL_SIZE];
  const int local_size_k = LOCAL_SIZE / local_size_m;
  const long row = first_row + (k_major ? LOCAL_ID / local_size_k : LOCAL_ID % local_size_m);
  const int k_lane = k_major ? LOCAL_ID % local_size_k : LOCAL_ID / local_size_m;
  long rows[ITEM_ROWS];
  T sums[COLS][ITEM_ROWS] = {0};
  UNROLL for (int i = 0; i < ITEM_ROWS; i++) rows[i] = min(row + i * local_size_m, m - 1);
  long k_index = k_start + k_lane;
  for (; k_index + (K_UNROLL - 1) * local_size_k < k_end; k_index += K_UNROLL * local_size_k) {
    ACCUMULATE_STEPS(sums, rows, ITEM_ROWS, k_index, K_UNROLL, local_size_k)
  }
  _Pragma("unroll 1") for (; K_UNROLL > 1 && k_index < k_end; k_index += local_size_k) {
    ACCUMULATE_STEPS(sums, rows, ITEM_ROWS, k_index, 1, 1)
  }

  const int k_lane_stride = k_major ? 1 : local_size_m;
  FOR_EACH_VECTOR(j) {
    if (j > 0) barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int i = 0; i < ITEM_ROWS; i++) shared[i][LOCAL_ID] = sums[j][i];
    for (int distance = local_size_k / 2; distance > 0; distance /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (k_lane < distance) {
        UNROLL for (int i = 0; i < ITEM_ROWS; i++) {
          sums[j][i] += shared[i][LOCAL_ID + distance * k_lane_stride];
          shared[i][LOCAL_ID] = sums[j][i];
        }
      }
    }
  }
  if (k_lane > 0) return;
  FOR_EACH_VECTOR(j) UNROLL for (int i = 0; i < ITEM_ROWS; i++) {
    if (row + i * local_size_m < m) STORE_SUM(row + i * local_size_m, j, sums[j][i]);
  }
#endif
}
