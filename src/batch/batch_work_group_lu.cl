// Gaussian elimination with partial pivoting, on batch_work_group.cl. Each work-group copies a
// member, augmented with the right-hand sides, to its own workspace. On a GPU that is row-major:
// each work-item swaps and solves one column, and the writes must coalesce.
#define BY_ROWS (LOCAL_SIZE > 1)

#if BY_ROWS
#define WORKING_COPY(workspace, rows, cols) make_operand(workspace, cols, 1)
#define SET_WORKING_COPY(w, rows, cols, value) SET_ELEMENTS(w.data, cols, rows, value(j, i))
#else
#define WORKING_COPY(workspace, rows, cols) make_operand(workspace, 1, rows)
#define SET_WORKING_COPY(w, rows, cols, value) SET_ELEMENTS(w.data, rows, cols, value(i, j))
#endif

typedef struct {
  T score, row;  // of one type, so that there is no padding
} Candidate;

typedef struct {
  Candidate candidates[LOCAL_SIZE + 8];
  T block[BLOCK * BLOCK];
  uint keys[BLOCK];
  int targets[BLOCK];
} Shared;

INLINE Candidate select_better(Candidate a, Candidate b) {
  return b.score > a.score || (b.score == a.score && b.row < a.row) ? b : a;
}

// The best candidate of the work-group. It also acts as a barrier.
INLINE Candidate reduce_candidates(Candidate candidate, __local Candidate* candidates) {
#if LOCAL_SIZE > 1
  candidates[LOCAL_ID] = candidate;
  BARRIER;
  if (LOCAL_ID < 8) {
    for (int k = 8; k < LOCAL_SIZE; k += 8)
      candidate = select_better(candidate, candidates[LOCAL_ID + k]);
    candidates[LOCAL_SIZE + LOCAL_ID] = candidate;
  }
  BARRIER;
  UNROLL for (int k = 0; k < 8; k++) candidate =
      select_better(candidate, candidates[LOCAL_SIZE + k]);
#endif
  return candidate;
}

INLINE T compute_one_norm(Operand x, int rows, int cols, __local Candidate* candidates) {
  Candidate largest = {0, 0};
  FOR_EACH_STRIDED(j, 0, cols) {
    T sum = 0;
    _Pragma("unroll 8") for (int i = 0; i < rows; i++) sum += fabs(ELEMENT(x, i, j));
    largest.score = fmax(largest.score, replace_nan_by_infinity(sum));
  }
  return reduce_candidates(largest, candidates).score;
}

#if LOCAL_SIZE == 1
#define FOR_EACH_BEFORE(p, k) for (int p = 0; p < (k); p++)
#else
#define FOR_EACH_BEFORE(p, k) FOR_EACH_IN_BLOCK(p) if (p < (k))
#endif

// Two algorithms factor a panel: the first `block_size` columns of the `rows` x `cols` matrix w.
// Each swaps rows in all the columns, and returns the number of swaps.

// In Crout's order, which writes each element once.
INLINE int factor_panel_in_place(Operand w, int rows, int cols, int block_size,
                                 __local Shared* shared) {
  int swap_count = 0;
  for (int k = 0; k < block_size; k++) {
    Candidate best = {-1, k};
    FOR_EACH_STRIDED(i, k, rows) {
      T sum = ELEMENT(w, i, k);
      FOR_EACH_BEFORE(p, k) sum = fma(-ELEMENT(w, i, p), ELEMENT(w, p, k), sum);
      ELEMENT(w, i, k) = sum;
      const Candidate candidate = {replace_nan_by_infinity(fabs(sum)), i};
      if (candidate.score > best.score) best = candidate;
    }
    const int row = (int)reduce_candidates(best, shared->candidates).row;
    swap_count += row != k;
    FOR_EACH_STRIDED(j, 0, row == k ? 0 : cols) {
      const T upper = ELEMENT(w, k, j);
      ELEMENT(w, k, j) = ELEMENT(w, row, j);
      ELEMENT(w, row, j) = upper;
    }
    BARRIER;
    const T pivot = ELEMENT(w, k, k);
    FOR_EACH_STRIDED(i, k + 1, pivot == 0 ? 0 : rows) ELEMENT(w, i, k) /= pivot;
    FOR_EACH_STRIDED(j, k + 1, block_size) {
      T sum = ELEMENT(w, k, j);
      FOR_EACH_BEFORE(p, k) sum = fma(-ELEMENT(w, k, p), ELEMENT(w, p, j), sum);
      ELEMENT(w, k, j) = sum;
    }
    BARRIER;
  }
  return swap_count;
}

// With a row in each work-item's registers. The rows are permuted only at the end.
INLINE int factor_panel_in_registers(Operand w, int rows, int cols, int block_size,
                                     __local Shared* shared) {
  T registers[BLOCK];
  FOR_EACH_IN_BLOCK(j)
  registers[j] = LOCAL_ID < rows && j < block_size ? ELEMENT(w, LOCAL_ID, j) : 0;
  if (LOCAL_ID < BLOCK) shared->keys[LOCAL_ID] = 0;
  BARRIER;
  int index = LOCAL_ID, swap_count = 0;
  FOR_EACH_IN_BLOCK(k) {
    if (k >= block_size) continue;
    const bool is_unpivoted = LOCAL_ID < rows && index >= k;
    atomic_max(shared->keys + k, is_unpivoted ? make_pivot_key(registers[k], LOCAL_ID) : 0);
    BARRIER;
    __local T* pivot_row = shared->block + k * BLOCK;
    const bool is_pivot_row = LOCAL_ID == get_pivot_item(shared->keys[k]);
    if (is_pivot_row) {
      FOR_EACH_IN_BLOCK(j) if (j >= k) pivot_row[j] = registers[j];
      shared->targets[k] = index;
    }
    BARRIER;
    swap_count += shared->targets[k] != k;
    index = is_pivot_row ? k : index == k ? shared->targets[k] : index;
    if (is_unpivoted && !is_pivot_row && pivot_row[k] != 0) {
      registers[k] /= pivot_row[k];
      FOR_EACH_IN_BLOCK(j) if (j > k) registers[j] = fma(-registers[k], pivot_row[j], registers[j]);
    }
  }
  BARRIER;
  FOR_EACH_IN_BLOCK(j) if (LOCAL_ID < rows && j < block_size) ELEMENT(w, index, j) = registers[j];
  if (LOCAL_ID < block_size) shared->targets[LOCAL_ID] = index;
  BARRIER;
  // The pivot rows move to the top, and the rows that they displace move to the vacated indices.
  FOR_EACH_STRIDED(j, block_size, cols) {
    T displaced[BLOCK];
    FOR_EACH_IN_BLOCK(k)
    registers[k] = k < block_size ? ELEMENT(w, get_pivot_item(shared->keys[k]), j) : 0;
    FOR_EACH_IN_BLOCK(k) displaced[k] = k < block_size ? ELEMENT(w, k, j) : 0;
    FOR_EACH_IN_BLOCK(k) if (k < block_size) ELEMENT(w, k, j) = registers[k];
    FOR_EACH_IN_BLOCK(k)
    if (k < block_size && shared->targets[k] >= block_size)
      ELEMENT(w, shared->targets[k], j) = displaced[k];
  }
  BARRIER;
  return swap_count;
}

// Factors the first n of the `cols` columns of w, and solves the others with L, whose rows are not
// kept permuted. Returns the determinant; for other operations, only a value that is zero if the
// determinant is.
INLINE ScaledValue factor_lu(Operand w, int n, int cols, __local Shared* shared) {
  ScaledValue determinant = {1, 0};
  for (int first = 0; first < n; first += BLOCK) {
    const int block_size = min(BLOCK, n - first), rows = n - first,
              remaining = cols - first - block_size;
    const Operand panel = offset_operand(w, first, first),
                  right = offset_operand(panel, 0, block_size);
    const int swap_count =
        LOCAL_SIZE > 1 && rows <= LOCAL_SIZE
            ? factor_panel_in_registers(panel, rows, cols - first, block_size, shared)
            : factor_panel_in_place(panel, rows, cols - first, block_size, shared);
    load_block(shared->block, panel, block_size);
    if (swap_count & 1) determinant.fraction = -determinant.fraction;
    for (int k = 0; k < block_size; k++) {
      const T pivot = shared->block[k * (BLOCK + 1)];
      if (OPERATION == DETERMINANT && determinant.fraction != 0) {
        const ScaledValue scaled_pivot = make_scaled_value(pivot, determinant.exponent);
        determinant =
            make_scaled_value(determinant.fraction * scaled_pivot.fraction, scaled_pivot.exponent);
      }
      if (pivot == 0) determinant.fraction = 0;
    }
    solve_block(shared->block, block_size, true, right, remaining);
    if (determinant.fraction == 0) break;
    subtract_product(offset_operand(right, block_size, 0), BY_ROWS,
                     offset_operand(panel, block_size, 0), right, rows - block_size, remaining,
                     block_size);
    BARRIER;
  }
  return determinant;
}

#if OPERATION == DETERMINANT
GROUP_KERNEL compute_determinant(long count, int n, BATCH_PARAMETERS(a), __global T* fractions,
                                 __global int* exponents, int members_per_group,
                                 __global T* workspace) {
  __local Shared shared;
  const Operand w = WORKING_COPY(workspace + get_group_id(0) * (long)n * n, n, n);
  FOR_EACH_MEMBER(member) {
    bool is_done = false;
    for (int shift = 0; !is_done; shift += OVERFLOW_SHIFT) {
#define MEMBER(i, j) a[member * a_stride + (i)*a_row_stride + (j)*a_col_stride]
#define SCALED_MEMBER(i, j) (shift > 0 ? MEMBER(i, j) * OVERFLOW_SCALE : MEMBER(i, j))
      SET_WORKING_COPY(w, n, n, SCALED_MEMBER);
      BARRIER;
      const ScaledValue result = factor_lu(w, n, n, &shared);
      if (LOCAL_ID == 0 && (shift == 0 || isfinite(result.fraction))) {
        fractions[member] = result.fraction;
        exponents[member] = result.fraction == 0 ? 0 : result.exponent + n * shift;
      }
      is_done = !IS_SINGLE || shift > 0 || isfinite(result.fraction);
      BARRIER;
    }
  }
}

#else
// With `inverts`, the identity replaces b and the probes. It also does in the second pass over an
// UNDECIDED member.
GROUP_KERNEL solve(long count, int n, BATCH_PARAMETERS(a), BATCH_PARAMETERS(b), int rhs_count,
                   T tol, __global T* all_x, STATUS_PARAMETERS, int inverts, int members_per_group,
                   __global T* workspace) {
  __local Shared shared;
  workspace += get_group_id(0) * (long)n * (n + max(n, rhs_count + PROBE_COUNT));
  FOR_EACH_MEMBER(member) {
    const Operand matrix = make_operand(a + member * a_stride, a_row_stride, a_col_stride);
    const Operand input = make_operand(b + member * b_stride, b_row_stride, b_col_stride);
    __global T* x = all_x + member * n * rhs_count;
    int status = UNDECIDED;
    for (int pass = inverts; status == UNDECIDED; pass++) {
      const bool exact = pass > 0;
      const int cols = exact ? n : rhs_count + PROBE_COUNT;
      const Operand w = WORKING_COPY(workspace, n, n + cols), solved = offset_operand(w, 0, n);
#define RHS_ELEMENT(i, j) \
  (exact ? (i) == (j) : (j) < rhs_count ? ELEMENT(input, i, j) : get_probe(i, (j)-rhs_count))
#define AUGMENTED(i, j) ((j) < n ? ELEMENT(matrix, i, j) : RHS_ELEMENT(i, (j)-n))
      SET_WORKING_COPY(w, n, n + cols, AUGMENTED);
      BARRIER;
      const T norm = compute_one_norm(w, n, n, shared.candidates);
      const bool has_zero_pivot = factor_lu(w, n, n + cols, &shared).fraction == 0;
      substitute(w, has_zero_pivot ? 0 : n, true, solved, BY_ROWS, cols, shared.block);
      const T solution_norm = compute_one_norm(offset_operand(solved, 0, exact ? 0 : rhs_count), n,
                                               exact ? n : PROBE_COUNT, shared.candidates);
      status = classify_system(norm, has_zero_pivot, solution_norm, exact, tol);
      const bool fails = status != STATUS_OK && status != UNDECIDED;
      if (fails || pass == inverts)
        SET_ELEMENTS(x, n, rhs_count, fails ? NA : ELEMENT(solved, i, j));
      BARRIER;
    }
    if (LOCAL_ID == 0) WRITE_STATUS(member, status);
  }
}
#endif
