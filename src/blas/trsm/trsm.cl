// Forward substitution with an n x n lower triangle `t`, for n <= LEAF. A work-group solves LANES
// columns of b.
#define SUBSTITUTE_PARAMETERS \
  int n, long cols, int unit, int conjugated, MATRIX_OF(const T, t), MATRIX(b)

#if LOCAL_SIZE == 1

#define LANES 32

WORK_GROUP_KERNEL substitute(SUBSTITUTE_PARAMETERS) {
  T x[LEAF][LANES];
  const long first = WORK_GROUP_ID * LANES;
  const int lanes = min(cols - first, (long)LANES);
  for (int i = 0; i < n; i++) {
    for (int lane = 0; lane < LANES; lane++) x[i][lane] = AT(b, i, first + min(lane, lanes - 1));
  }
  for (int i = 0; i < n; i++) {
    T sum[LANES];
    UNROLL for (int lane = 0; lane < LANES; lane++) sum[lane] = x[i][lane];
    for (int k = 0; k < i; k++) {
      const T factor = -conjugate_if(conjugated, AT(t, i, k));
      UNROLL for (int lane = 0; lane < LANES; lane++) {
        sum[lane] = multiply_add(factor, x[k][lane], sum[lane]);
      }
    }
    UNROLL for (int lane = 0; lane < LANES; lane++) x[i][lane] = sum[lane];
    if (unit) continue;
    const T diagonal = conjugate_if(conjugated, AT(t, i, i));
    for (int lane = 0; lane < LANES; lane++) x[i][lane] = divide(x[i][lane], diagonal);
  }
  for (int i = 0; i < n; i++) {
    for (int lane = 0; lane < lanes; lane++) AT(b, i, first + lane) = x[i][lane];
  }
}

#else

// A work-item holds one band of rows of one column. Each band in sequence solves its diagonal block
// and passes the result to the bands below, so there is one barrier for BAND rows.
#define BANDS 8
#define BAND (LEAF / BANDS)
#define LANES (LOCAL_SIZE / BANDS)

// The triangle is stored in square blocks. Each fold pairs a short row of blocks with a long one.
#define FOLDS (BANDS / 2)
#define BLOCK_ELEMENTS (BAND * BAND)
#define FIRST_BLOCK(block_row) \
  ((block_row) < FOLDS ? (block_row) * (BANDS + 1) : (BANDS - 1 - (block_row)) * (BANDS + 2) + 1)

WORK_GROUP_KERNEL substitute(SUBSTITUTE_PARAMETERS) {
  __local T blocks[FOLDS * (BANDS + 1)][BLOCK_ELEMENTS] __attribute__((aligned(16)));
  __local T solved[2][BAND][LANES];
  __local Divisor divisors[LEAF];
  const int lane = LOCAL_ID % LANES, band = LOCAL_ID / LANES, first_row = band * BAND;
  const long col = WORK_GROUP_ID * LANES + lane;
  const int rows = col < cols ? n - first_row : 0;
  __global T* column = &AT(b, first_row, col);

  T x[BAND], registers[BANDS + 1];
  UNROLL for (int i = 0; i < BAND; i++) x[i] = i < rows ? column[i * b_row_stride] : ZERO;
  const T diagonal = LOCAL_ID < n && !unit ? AT(t, LOCAL_ID, LOCAL_ID) : ONE;
  const int fold = LOCAL_ID / BLOCK_ELEMENTS, block_row = LOCAL_ID % BAND,
            block_col = LOCAL_ID % BLOCK_ELEMENTS / BAND;
  const int short_row = fold * BAND + block_row, long_row = (BANDS - 1 - fold) * BAND + block_row;
  __global const T* short_start = &AT(t, short_row, block_col);
  __global const T* long_start = &AT(t, long_row, block_col - (fold + 1) * BAND);
  UNROLL for (int step = 0; step <= BANDS; step++) {
    const bool is_short = step <= fold, on_diagonal = step == fold || step == BANDS;
    const bool in_bounds = fold < FOLDS && (is_short ? short_row : long_row) < n &&
                           (!on_diagonal || block_col < block_row);
    registers[step] =
        in_bounds ? (is_short ? short_start : long_start)[step * BAND * t_col_stride] : ZERO;
  }
  if (LOCAL_ID < LEAF) divisors[LOCAL_ID] = make_divisor(conjugate_if(conjugated, diagonal));
  if (fold < FOLDS) UNROLL for (int step = 0; step <= BANDS; step++) {
      blocks[fold * (BANDS + 1) + step][LOCAL_ID % BLOCK_ELEMENTS] =
          conjugate_if(conjugated, registers[step]);
    }
  barrier(CLK_LOCAL_MEM_FENCE);

  __local const T* block = blocks[FIRST_BLOCK(band)];
  for (int current_band = 0; current_band * BAND < n; current_band++, block += BLOCK_ELEMENTS) {
    if (band == current_band) {
      UNROLL for (int k = 0; k < BAND; k++) {
        if (!unit) x[k] = apply_divisor(x[k], divisors[first_row + k]);
        UNROLL for (int i = k + 1; i < BAND; i++) x[i] =
            multiply_add(-block[k * BAND + i], x[k], x[i]);
      }
      UNROLL for (int k = 0; k < BAND; k++) solved[current_band % 2][k][lane] = x[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (band > current_band) {
      UNROLL for (int k = 0; k < BAND; k++) {
        const T solution = solved[current_band % 2][k][lane];
        UNROLL for (int i = 0; i < BAND; i++) x[i] =
            multiply_add(-block[k * BAND + i], solution, x[i]);
      }
    }
  }
  UNROLL for (int i = 0; i < BAND; i++) {
    if (i < rows) column[i * b_row_stride] = x[i];
  }
}

// The same for a few columns and n <= SLABS * LANES, with a work-group for each column. In each
// step one work-item solves STEP_ROWS rows, and then all update the rows below. A work-item handles
// one of those STEP_ROWS columns of `t`, in one row of each slab of LANES rows, and keeps its own
// partial sum for each row. Its first slab is always the one being solved.
#define STEP_ROWS BANDS
#define SLABS (LEAF / 4)
#define FOR_EACH_SLAB(r) UNROLL for (int r = 0; r < SLABS; r++)

WORK_GROUP_KERNEL substitute_columns(SUBSTITUTE_PARAMETERS) {
  __local T diagonal_block[STEP_ROWS][STEP_ROWS] __attribute__((aligned(16)));
  __local T partial_sums[STEP_ROWS][STEP_ROWS] __attribute__((aligned(16)));
  __local T x[SLABS * LANES];
  __local Divisor divisors[STEP_ROWS];
  Divisor private_divisors[SLABS / STEP_ROWS];
  UNROLL for (int r = 0; r < SLABS / STEP_ROWS; r++) {
    const int row = r * LOCAL_SIZE + LOCAL_ID;
    x[row] = row < n ? AT(b, row, WORK_GROUP_ID) : ZERO;
    private_divisors[r] =
        make_divisor(row < n && !unit ? conjugate_if(conjugated, AT(t, row, row)) : ONE);
  }
  // Arranged so that loads are coalesced.
  const bool is_row_major = abs(t_row_stride) > abs(t_col_stride);
  const int lane = is_row_major ? LOCAL_ID / STEP_ROWS : LOCAL_ID % LANES,
            block_col = is_row_major ? LOCAL_ID % STEP_ROWS : LOCAL_ID / LANES;
  T sums[SLABS], registers[SLABS], prefetched[SLABS];
  FOR_EACH_SLAB(r) sums[r] = prefetched[r] = ZERO;
  for (int first_row = -STEP_ROWS; first_row < n; first_row += STEP_ROWS) {
    const int col = first_row + STEP_ROWS + block_col,
              first = (first_row + STEP_ROWS) / LANES * LANES + lane;
    __global const T* element = &AT(t, first, col);
    FOR_EACH_SLAB(r) {
      registers[r] = conjugate_if(conjugated, prefetched[r]);
      prefetched[r] = first + r * LANES < n && (r > 0 || col < first) ? *element : ZERO;
      element += LANES * t_row_stride;
    }
    if (first_row < 0) continue;
    if (lane / STEP_ROWS == first_row % LANES / STEP_ROWS) {
      diagonal_block[lane % STEP_ROWS][block_col] = registers[0];
      partial_sums[lane % STEP_ROWS][block_col] = sums[0];
    }
    UNROLL for (int r = 0; r < SLABS / STEP_ROWS; r++) {
      if (r * LOCAL_SIZE + LOCAL_ID / STEP_ROWS * STEP_ROWS == first_row)
        divisors[LOCAL_ID % STEP_ROWS] = private_divisors[r];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LOCAL_ID == 0) {
      T solved[STEP_ROWS];
      UNROLL for (int i = 0; i < STEP_ROWS; i++) {
        __local const T* partial = partial_sums[i];
        solved[i] = x[first_row + i] - (((partial[0] + partial[1]) + (partial[2] + partial[3])) +
                                        ((partial[4] + partial[5]) + (partial[6] + partial[7])));
      }
      UNROLL for (int index = 0; index < STEP_ROWS * STEP_ROWS; index++) {
        const int k = index / STEP_ROWS, i = index % STEP_ROWS;
        if (i == k && !unit) solved[k] = apply_divisor(solved[k], divisors[k]);
        if (i > k) solved[i] = multiply_add(-diagonal_block[i][k], solved[k], solved[i]);
      }
      UNROLL for (int i = 0; i < STEP_ROWS; i++) x[first_row + i] = solved[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const T solution = x[first_row + block_col];
    FOR_EACH_SLAB(r) sums[r] = multiply_add(registers[r], solution, sums[r]);
    if ((first_row + STEP_ROWS) % LANES == 0)
      FOR_EACH_SLAB(r) sums[r] = r + 1 < SLABS ? sums[r + 1] : ZERO;
  }
  FOR_EACH_STRIDED(row, 0, n) AT(b, row, WORK_GROUP_ID) = x[row];
}

#endif

// `fill_mode` is 1 to keep the lower triangle and -1 to keep the upper.
WORK_GROUP_KERNEL zero_outside_triangle(long rows, int fill_mode, MATRIX(a)) {
  FOR_EACH_ELEMENT(i, j, rows) {
    if (fill_mode * (i - j) < 0) AT(a, i, j) = ZERO;
  }
}

// The index of the first element of x that is zero, or NaN if `missing`; n if there is none.
WORK_GROUP_KERNEL find_first(long n, int missing, MATRIX_OF(const T, x), __global int* result) {
  __local int shared[LOCAL_SIZE];
  int first = n;
  FOR_EACH_STRIDED(i, 0, n) {
    if (missing ? is_missing(AT(x, i, 0)) : is_zero(AT(x, i, 0))) first = min(first, (int)i);
  }
  first = group_min_int(first, shared);
  if (LOCAL_ID == 0) *result = first;
}
