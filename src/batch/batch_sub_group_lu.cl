// Gaussian elimination with partial pivoting, on batch_sub_group.cl. Rows are not swapped: a lane
// records the step at which its row was the pivot row. OPERATION selects the kernel.
#define UNPIVOTED LANES  // the rank of a row that has not been a pivot row
#define UNUSED_LANE (-1)

typedef struct {
  int rank;
  T pivot;  // of this row
  bool has_zero_pivot;
  ulong unpivoted_mask;  // a bit for each UNPIVOTED lane
  int swap_count;        // of the permutation that sorts the pivot rows
} EliminationState;

INLINE EliminationState load_rows(SubGroup sub_group, T* registers, BATCH_PARAMETERS(a)) {
  a += sub_group.member * a_stride + sub_group.lane;
  FOR_EACH_REGISTER(j)
  registers[j] = sub_group.has_row && j < sub_group.n ? a[j * a_col_stride] : 0;
  const EliminationState start = {sub_group.has_row ? UNPIVOTED : UNUSED_LANE, 1, false, ~0UL, 0};
  return start;
}

// Step k. INVERT also eliminates the column in the rows above (Gauss-Jordan), and stores a column
// of the inverse in the freed register. SOLVE leaves L and U in the tile.
INLINE void eliminate(SubGroup sub_group, T* registers, EliminationState* progress, int k,
                      const int width) {
  const uint key = progress->rank == UNPIVOTED ? make_pivot_key(registers[0], sub_group.lane) : 0;
  const int pivot_lane = get_pivot_item(reduce_max_key(sub_group, key));
  const bool is_pivot_row = sub_group.lane == pivot_lane;
  __local Quad* row_buffer = get_row_buffer(sub_group, k);
  if (is_pivot_row) {
    FOR_EACH_REGISTER(j) if (j < width) QUAD_AT(row_buffer, j) = registers[j];
    progress->rank = k;
    progress->pivot = registers[0];
  }
  BARRIER;
  const T pivot = QUAD_AT(row_buffer, 0);
  progress->has_zero_pivot |= pivot == 0;
  const bool is_updated = pivot != 0 && (OPERATION == INVERT ? sub_group.has_row && !is_pivot_row
                                                             : progress->rank == UNPIVOTED);
  // Dividing zero takes a slow path on some devices.
  const T quotient = (is_updated ? registers[0] : 1) / pivot,
          multiplier = is_updated ? quotient : 0;
  if (OPERATION == SOLVE && sub_group.has_row)
    sub_group.tile[k * PITCH + sub_group.lane] = is_updated ? quotient : registers[0];
  subtract_and_shift(registers, multiplier, row_buffer, width);
  if (OPERATION == INVERT) registers[ORDER - 1] = is_pivot_row ? 1 : -multiplier;
  if (OPERATION == DETERMINANT) {
    progress->swap_count += popcount(progress->unpivoted_mask & ((1UL << pivot_lane) - 1));
    progress->unpivoted_mask ^= 1UL << pivot_lane;
  }
}

#if OPERATION == DETERMINANT
// The determinant of the member times `scale`.
INLINE ScaledValue compute_scaled_determinant(SubGroup sub_group, BATCH_PARAMETERS(a), T scale) {
  T registers[ORDER];
  EliminationState progress =
      load_rows(sub_group, registers, a, a_stride, a_row_stride, a_col_stride);
  if (scale != 1) FOR_EACH_REGISTER(j) registers[j] *= scale;
  NARROWING_STEPS(eliminate(sub_group, registers, &progress, k, width))
  const ScaledValue value = make_scaled_value(progress.pivot, 0);
  const T product = reduce_product(sub_group, value.fraction);
  ScaledValue total = make_scaled_value(progress.has_zero_pivot ? 0 : product,
                                        (int)reduce_sum(sub_group, value.exponent));
  if (progress.swap_count % 2) total.fraction = -total.fraction;
  return total;
}

GROUP_KERNEL compute_determinant(long count, int n, BATCH_PARAMETERS(a), __global T* fractions,
                                 __global int* exponents) {
  DECLARE_SUB_GROUP;
#if IS_SINGLE
  __local int overflow_count;
  if (get_local_id(0) == 0) overflow_count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  ScaledValue total =
      compute_scaled_determinant(sub_group, a, a_stride, a_row_stride, a_col_stride, 1);
#if IS_SINGLE
  // The branch is uniform across the work-group, since it contains barriers.
  if (lane == 0 && !isfinite(total.fraction)) atomic_inc(&overflow_count);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (overflow_count > 0) {
    ScaledValue scaled = compute_scaled_determinant(sub_group, a, a_stride, a_row_stride,
                                                    a_col_stride, OVERFLOW_SCALE);
    scaled.exponent += n * OVERFLOW_SHIFT;
    if (!isfinite(total.fraction) && isfinite(scaled.fraction)) total = scaled;
  }
#endif
  if (lane == 0 && sub_group.writes_result) {
    fractions[member] = total.fraction;
    exponents[member] = total.fraction == 0 ? 0 : total.exponent;
  }
}

#elif OPERATION == INVERT
GROUP_KERNEL invert(long count, int n, BATCH_PARAMETERS(a), T tol, __global T* restrict x,
                    STATUS_PARAMETERS) {
  DECLARE_SUB_GROUP;
  T registers[ORDER];
  EliminationState progress =
      load_rows(sub_group, registers, a, a_stride, a_row_stride, a_col_stride);
  const T norm = compute_one_norm(sub_group, registers);
  _Pragma("unroll 1") for (int k = 0; k < n; k++)
      eliminate(sub_group, registers, &progress, k, ORDER);

  // Step k has stored, in register ORDER - n + k, the column whose index is that step's pivot lane.
  const T scale = 1 / progress.pivot;
  FOR_EACH_REGISTER(j) registers[j] *= scale;
  if (sub_group.has_row) QUAD_AT(sub_group.keys, ORDER - n + progress.rank) = lane * n;
  const int status = classify_system(norm, progress.has_zero_pivot,
                                     compute_one_norm(sub_group, registers), true, tol);
  if (!sub_group.writes_result) return;
  x += member * n * n + progress.rank;
  FOR_EACH_REGISTER(j)
  if (j >= ORDER - n) x[QUAD_AT(sub_group.keys, j)] = status == STATUS_OK ? registers[j] : NA;
  if (lane == 0) WRITE_STATUS(member, status);
}

#else
INLINE void solve_rhs_block(SubGroup sub_group, T* rhs, int rank, T scale) {
  substitute(sub_group, rhs, rank, sub_group.tile + sub_group.lane, PITCH, 1, false);
  substitute(sub_group, rhs, rank, sub_group.tile + sub_group.lane, PITCH, scale, true);
}

INLINE T compute_inverse_norm(SubGroup sub_group, int rank, T scale) {
  T largest = 0;
  for (int first = 0; first < sub_group.n; first += RHS_BLOCK_WIDTH) {
    T rhs[RHS_BLOCK_WIDTH];
    FOR_EACH_RHS(j) rhs[j] = sub_group.has_row && sub_group.lane == first + j;
    solve_rhs_block(sub_group, rhs, rank, scale);
    FOR_EACH_RHS(j)
    largest = fmax(largest, replace_nan_by_infinity(reduce_sum(sub_group, fabs(rhs[j]))));
  }
  return largest;
}

GROUP_KERNEL solve(long count, int n, BATCH_PARAMETERS(a), BATCH_PARAMETERS(b), int rhs_count,
                   T tol, __global T* restrict x, STATUS_PARAMETERS) {
  DECLARE_SUB_GROUP;
  __local int undecided_count;
  if (get_local_id(0) == 0) undecided_count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  T registers[ORDER];
  EliminationState progress =
      load_rows(sub_group, registers, a, a_stride, a_row_stride, a_col_stride);
  b += sub_group.member * b_stride + lane;
  const T first_rhs = sub_group.has_row ? *b : 0;  // the load overlaps the factorization
  const T norm = compute_one_norm(sub_group, registers);
  NARROWING_STEPS(eliminate(sub_group, registers, &progress, k, width))
  BARRIER;

  x += sub_group.member * n * rhs_count + progress.rank;
  const T scale = 1 / progress.pivot;
  int status = STATUS_OK;
  for (int first = -PROBE_COUNT; first < rhs_count; first += RHS_BLOCK_WIDTH) {
    T rhs[RHS_BLOCK_WIDTH];
    FOR_EACH_RHS(j) {
      const bool in_bounds = sub_group.has_row && first + j > 0 && first + j < rhs_count;
      rhs[j] = in_bounds ? b[(first + j) * b_col_stride] : 0;
    }
    if (first < 0 && sub_group.has_row) {
      UNROLL for (int j = 0; j < PROBE_COUNT; j++) rhs[j] = get_probe(lane, j);
      rhs[PROBE_COUNT] = first_rhs;
    }
    solve_rhs_block(sub_group, rhs, progress.rank, scale);
    if (first < 0) {
      T probe_norm = 0;
      UNROLL for (int j = 0; j < PROBE_COUNT; j++) probe_norm += fabs(rhs[j]);
      status = classify_system(norm, progress.has_zero_pivot, reduce_sum(sub_group, probe_norm),
                               false, tol);
    }
    FOR_EACH_RHS(j)
    if (sub_group.writes_result && first + j >= 0 && first + j < rhs_count)
      x[(first + j) * n] = rhs[j];
  }

  // The branch is uniform across the work-group, since it contains barriers.
  if (lane == 0 && status == UNDECIDED) atomic_inc(&undecided_count);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (undecided_count > 0) {
    const T inverse_norm = compute_inverse_norm(sub_group, progress.rank, scale);
    if (status == UNDECIDED) status = classify_system(norm, false, inverse_norm, true, tol);
  }
  if (!sub_group.writes_result) return;
  for (int j = 0; j < rhs_count && status != STATUS_OK; j++) x[j * n] = NA;
  if (lane == 0) WRITE_STATUS(member, status);
}
#endif
