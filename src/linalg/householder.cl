// Unblocked Householder QR, with a work-group for each column, and the packing of its results. A
// Column is `count` elements, `stride` apart.
typedef struct {
  __global T* data;
  long stride, count;
} Column;

#define COLUMN(a, row, col, end) ((Column){&AT(a, row, col), a##_row_stride, (end) - (row)})
#define ELEMENT(x, i) x.data[(i)*x.stride]

typedef struct {
  T sums[LOCAL_SIZE];
  REAL squares[LOCAL_SIZE], magnitudes[LOCAL_SIZE];
  int indices[LOCAL_SIZE];
} LocalScratch;

// total = the sum of this work-item's terms from `first_index` on. Independent accumulators hide
// latency and reduce rounding error. `accumulated` is the term plus `sum`.
#define ACCUMULATORS (LOCAL_SIZE == 1 ? 16 : 4)
#define SUM_STRIDED(type, total, i, first_index, end, accumulated)                              \
  type total = 0;                                                                               \
  {                                                                                             \
    type accumulators[ACCUMULATORS] = {0};                                                      \
    long next = (first_index) + LOCAL_ID;                                                       \
    for (; next + (ACCUMULATORS - 1) * LOCAL_SIZE < (end); next += ACCUMULATORS * LOCAL_SIZE) { \
      UNROLL for (int slot = 0; slot < ACCUMULATORS; slot++) {                                  \
        const long i = next + slot * LOCAL_SIZE;                                                \
        const type sum = accumulators[slot];                                                    \
        accumulators[slot] = accumulated;                                                       \
      }                                                                                         \
    }                                                                                           \
    for (long i = next; i < (end); i += LOCAL_SIZE) {                                           \
      const type sum = total;                                                                   \
      total = accumulated;                                                                      \
    }                                                                                           \
    UNROLL for (int stride = ACCUMULATORS / 2; stride > 0; stride /= 2) {                       \
      UNROLL for (int slot = 0; slot < ACCUMULATORS / 2; slot++) {                              \
        if (slot < stride) accumulators[slot] += accumulators[slot + stride];                   \
      }                                                                                         \
    }                                                                                           \
    total += accumulators[0];                                                                   \
  }

INLINE REAL compute_scaled_norm(Column x, REAL scale, __local LocalScratch* scratch) {
  SUM_STRIDED(REAL, squares, i, 0, x.count, sum + squared_magnitude(ELEMENT(x, i) * scale))
  return sqrt(group_real_sum(squares, scratch->squares));
}

INLINE REAL compute_column_scale(Column x, __local LocalScratch* scratch) {
  SUM_STRIDED(REAL, item_max, i, 0, x.count,
              fmax(sum, pivot_magnitude(ELEMENT(x, i) * (REAL)0x1p-6f)))
  const REAL largest = group_max(item_max, scratch->magnitudes);
  return get_scale_factor(largest);
}

// Overwrites x with the real beta followed by v, where (I - tau v v^H)^H x = (beta, 0, ...).
INLINE void make_reflector(Column x, __global T* tau, __local LocalScratch* scratch) {
  const T head = ELEMENT(x, 0);
  const REAL scale = compute_column_scale(x, scratch),
             norm = compute_scaled_norm(x, scale, scratch);
  const T alpha = head * scale;
  const REAL beta = real_part(alpha) < 0 ? norm : -norm;
  const T denominator = alpha - from_real(beta),
          factor = norm == 0 ? ZERO : divide(ONE, denominator);
  BARRIER(CLK_GLOBAL_MEM_FENCE);
  FOR_EACH_STRIDED(i, 1, x.count) ELEMENT(x, i) = multiply(ELEMENT(x, i) * scale, factor);
  if (LOCAL_ID == 0) {
    ELEMENT(x, 0) = norm == 0 ? ZERO : from_real(beta / scale);
    *tau = norm == 0 ? ZERO : -denominator / beta;
  }
}

// x = (I - tau v v^H)^H x, in as many rows as v has.
INLINE void apply_reflector(Column v, T tau, Column x, __local LocalScratch* scratch) {
  const T head = ELEMENT(x, 0);
  SUM_STRIDED(T, dot, i, 1, v.count, multiply_add(conjugate(ELEMENT(v, i)), ELEMENT(x, i), sum))
  const T step = -multiply(conjugate(tau), head + group_sum(dot, scratch->sums));
  BARRIER(CLK_GLOBAL_MEM_FENCE);
  FOR_EACH_STRIDED(i, 1, v.count) ELEMENT(x, i) = multiply_add(ELEMENT(v, i), step, ELEMENT(x, i));
  if (LOCAL_ID == 0) ELEMENT(x, 0) = head + step;
  BARRIER(CLK_GLOBAL_MEM_FENCE);
}

// Applies reflector j - 1, if there is one, to the columns from j on, and makes reflector j.
WORK_GROUP_KERNEL householder_step(long rows, long j, MATRIX(a), MATRIX(tau)) {
  __local LocalScratch scratch;
  if (j > 0) {
    apply_reflector(COLUMN(a, j - 1, j - 1, rows), AT(tau, j - 1, 0),
                    COLUMN(a, j - 1, j + WORK_GROUP_ID, rows), &scratch);
  }
  if (WORK_GROUP_ID == 0 && j < rows)
    make_reflector(COLUMN(a, j, j, rows), &AT(tau, j, 0), &scratch);
}

// Writes the vectors with explicit zeros and ones, and diag(1 / tau) to `inner`. A tau of 0 yields
// a zero vector.
WORK_GROUP_KERNEL unpack_reflectors(long rows, long cols, int linpack, int conjugate_v,
                                    int conjugate_tau, MATRIX_OF(const T, packed),
                                    MATRIX_OF(const T, tau), MATRIX(v), MATRIX(inner)) {
  FOR_EACH_ELEMENT(i, j, rows) {
    const T tau_j = conjugate_if(conjugate_tau, AT(tau, j, 0));
    const bool identity = is_zero(tau_j);
    const T tail = i > j && !identity ? conjugate_if(conjugate_v, AT(packed, i, j)) : ZERO;
    AT(v, i, j) = identity ? ZERO : i == j ? ONE : linpack ? tail / real_part(tau_j) : tail;
    if (i < cols) AT(inner, i, j) = i != j ? ZERO : identity ? ONE : divide(ONE, tau_j);
  }
}

// Column pivoting. LAPACK's selects the remaining column of largest norm. LINPACK's `limited`
// pivoting selects the next one whose norm reaches its threshold; its input is an upper triangle,
// whose zeros it skips.
#define COLUMN_END(col) (limited ? min(rows, (col) + 1L) : rows)

// Sets `norms` and `thresholds`, and lowers *first_index to any column whose diagonal element is
// below its threshold.
WORK_GROUP_KERNEL compute_column_norms(long rows, int limited, REAL tol, MATRIX(a),
                                       __global REAL* norms, __global REAL* thresholds,
                                       __global int* first_index) {
  __local LocalScratch scratch;
  const Column x = COLUMN(a, 0, WORK_GROUP_ID, COLUMN_END(WORK_GROUP_ID));
  const REAL scale = compute_column_scale(x, &scratch),
             norm = compute_scaled_norm(x, scale, &scratch) / scale;
  if (LOCAL_ID != 0) return;
  norms[WORK_GROUP_ID] = norm;
  thresholds[WORK_GROUP_ID] = tol * (norm == 0 ? 1 : norm);
  if (WORK_GROUP_ID < rows && magnitude(ELEMENT(x, WORK_GROUP_ID)) < thresholds[WORK_GROUP_ID])
    atomic_min(first_index, (int)WORK_GROUP_ID);
}

// Sets permutation[k], to `cols` if no column remains, and computes that column's reflector.
WORK_GROUP_KERNEL select_pivot_column(long rows, int cols, int k, int limited, MATRIX(a),
                                      __global const REAL* norms, __global const REAL* thresholds,
                                      __global int* permutation, __global T* tau) {
  __local LocalScratch scratch;
  __local REAL magnitudes[LOCAL_SIZE];
  REAL max_norm = 0;
  FOR_EACH_STRIDED(p, k, limited ? 0 : cols) max_norm = fmax(max_norm, norms[permutation[p]]);
  // Of columns whose norms differ only by rounding, the first is selected.
  const REAL tie_threshold = group_max(max_norm, magnitudes) * (1 - 8 * REAL_EPSILON);
  int index = cols;
  FOR_EACH_STRIDED(p, limited && k > 0 ? permutation[k - 1] + 1 : k, index) {
    if (limited ? norms[p] >= thresholds[p] : norms[permutation[p]] >= tie_threshold) index = p;
  }
  index = group_min_int(index, scratch.indices);
  if (!limited && index == cols) index = k;  // all are NaN
  const int pivot = limited ? index : permutation[index];
  BARRIER(CLK_GLOBAL_MEM_FENCE);
  if (LOCAL_ID == 0) {
    if (!limited) permutation[index] = permutation[k];
    permutation[k] = pivot;
  }
  if (pivot < cols) make_reflector(COLUMN(a, k, pivot, COLUMN_END(pivot)), tau, &scratch);
}

// Applies that reflector to the remaining columns, and recomputes their norms.
WORK_GROUP_KERNEL update_remaining_columns(long rows, int cols, int k, int limited, MATRIX(a),
                                           __global REAL* norms, __global const int* permutation,
                                           __global T* tau) {
  __local LocalScratch scratch;
  const int pivot = permutation[k],
            col = limited ? pivot + 1 + WORK_GROUP_ID : permutation[k + 1 + WORK_GROUP_ID];
  if (col >= cols) return;
  const REAL scale = get_scale_factor(norms[col]);
  apply_reflector(COLUMN(a, k, pivot, COLUMN_END(pivot)), *tau, COLUMN(a, k, col, rows), &scratch);
  const REAL norm =
      compute_scaled_norm(COLUMN(a, k + 1, col, COLUMN_END(col)), scale, &scratch) / scale;
  if (LOCAL_ID == 0) norms[col] = norm;
}

// LINPACK stores tau v, and does not reflect the last row, for which it keeps magnitudes in qraux.
WORK_GROUP_KERNEL pack_as_linpack(long rows, MATRIX(a), __global const T* tau, __global T* qraux) {
  const long last = rows - 1;
  FOR_EACH_ELEMENT(i, j, rows) {
    if (i > j) {
      AT(a, i, j) = multiply(AT(a, i, j), tau[j]);
    } else if (i == last) {
      qraux[j] = from_real(magnitude(AT(a, i, j)));
      if (!is_zero(tau[last])) AT(a, i, j) = -AT(a, i, j);
    } else if (i == j) {
      qraux[j] = tau[j];
    }
  }
}

// LAPACK omits a reflector that would only change the sign of its row.
WORK_GROUP_KERNEL pack_as_lapack(long rows, long cols, MATRIX(a), __global T* tau) {
  __local int scratch[LOCAL_SIZE];
  const long j = WORK_GROUP_ID;
  int is_sign_flip = !is_zero(tau[j]) && is_zero(tau[j] - conjugate(tau[j]));
  FOR_EACH_STRIDED(i, j + 1, is_sign_flip ? rows : 0) is_sign_flip = is_zero(AT(a, i, j));
  is_sign_flip = group_min_int(is_sign_flip, scratch);
  BARRIER(CLK_GLOBAL_MEM_FENCE);
  FOR_EACH_STRIDED(col, j, is_sign_flip ? cols : 0) AT(a, j, col) = -AT(a, j, col);
  if (is_sign_flip && LOCAL_ID == 0) tau[j] = ZERO;
}
