// Restarted GMRES, on krylov.cl. It is right-preconditioned, so its residual is that of A x = b. It
// orthogonalizes by classical Gram-Schmidt, with a second pass unless the estimated loss of
// orthogonality is small. `recurrence_scalar` is the last element of the rotated right-hand side;
// `step` is the largest element of the Hessenberg matrix so far, and `factor` scales the new
// vector.

// `hessenberg` has columns of `restart` elements: these six, the triangular factor, and one for
// each work-group.
#define HESSENBERG_COLUMN(column) (sys->hessenberg + (long)(column)*sys->restart)
#define FIRST_PASS_COEFFICIENTS HESSENBERG_COLUMN(0)
#define SECOND_PASS_COEFFICIENTS HESSENBERG_COLUMN(1)
#define COSINES HESSENBERG_COLUMN(2)
#define SINES HESSENBERG_COLUMN(3)
#define ROTATED_RHS HESSENBERG_COLUMN(4)
#define LOSSES HESSENBERG_COLUMN(5)
#define TRIANGLE(column) HESSENBERG_COLUMN(6L + (column))
#define GROUP_COEFFICIENTS(group) HESSENBERG_COLUMN(6L + sys->restart + (group))

// LOSSES[j] is the estimated loss of orthogonality of the vector from step j, in epsilons, or 0 if
// it had the second pass. The limit is about epsilon^(3/4) in absolute terms, and the residual is
// then minimal to that relative accuracy.
#define MAX_LOSS BY_PRECISION(64, 8192)

// The number of basis columns in the second pass of step j: all or none.
INLINE int count_second_pass_columns(const System* sys, int j) {
  return j >= 0 && LOSSES[j] == 0 ? j + 1 : 0;
}

// destination[j] = the work-group's sum of term(i, j) over i from `first` to `end`, for SUM_COUNT
// values of j at a time.
#define SUM_COLUMNS(destination, count, first, end, term)                                    \
  for (int j = 0; j < count; j += SUM_COUNT) {                                               \
    Sums sums = {{0}};                                                                       \
    for (long base = first + LOCAL_ID; base < end; base += BATCH * LOCAL_SIZE) {             \
      Sums terms[BATCH];                                                                     \
      FOR_EACH_IN_BATCH(k) {                                                                 \
        const long i = base + k * LOCAL_SIZE < end ? base + k * LOCAL_SIZE : base;           \
        FOR_EACH_SUM(c) terms[k].values[c] = term(i, min(j + c, count - 1));                 \
      }                                                                                      \
      FOR_EACH_IN_BATCH(k) if (base + k * LOCAL_SIZE < end) sums = add_sums(sums, terms[k]); \
    }                                                                                        \
    sums = reduce_sums(sums, sys->shared);                                                   \
    FOR_EACH_SUM(c) if (LOCAL_ID == 0 && j + c < count) destination[j + c] = sums.values[c]; \
  }

// The coefficients of w in the basis. If several work-groups share a system, reduce_coefficients()
// adds their partial sums.
INLINE void project_onto_basis(const System* sys, int count, const VECTOR_SPACE T* w,
                               __global T* coefficients) {
  __global T* destination = sys->group_count > 1 ? GROUP_COEFFICIENTS(sys->group) : coefficients;
#define PROJECTION_TERM(i, j) sys->basis[i + j * sys->stride] * w[i]
  SUM_COLUMNS(destination, count, sys->first, sys->end, PROJECTION_TERM)
}

INLINE void reduce_coefficients(const System* sys, int count, __global T* coefficients) {
#define GROUP_TERM(i, j) GROUP_COEFFICIENTS(i)[j]
  if (sys->group_count > 1) SUM_COLUMNS(coefficients, count, 0, sys->group_count, GROUP_TERM)
  FULL_BARRIER;
}

// A batch of elements of the sum of coefficients[j] times column j of the basis.
INLINE void combine_basis(T* sums, const System* sys, int count, const __global T* coefficients,
                          long base) {
  FOR_EACH_IN_BATCH(k) sums[k] = 0;
  _Pragma("unroll 4") for (int j = 0; j < count; j++) {
    FOR_EACH_IN_BATCH(k)
    sums[k] = fma(sys->basis[BATCH_INDEX(base, k) + j * sys->stride], coefficients[j], sums[k]);
  }
}

// Returns the 1-norm of q, and the squared norm of q / `step`.
INLINE Sums sweep_first(const State* state, const System* sys) {
  Sums sums = {{0}};
  const T inverse_scale = 1 / state->step;
  FOR_EACH_BATCH(base) FOR_EACH_IN_BATCH(k) {
    const T q = sys->q[BATCH_INDEX(base, k)], scaled = IS_IN_RANGE(base, k) ? q * inverse_scale : 0;
    sums.values[0] += fabs(q);
    sums.values[1] = fma(scaled, scaled, sums.values[1]);
  }
  project_onto_basis(sys, state->column + 1, sys->q, FIRST_PASS_COEFFICIENTS);
  return sums;
}

INLINE void update_cycle_start(State* state, Sums squares) {
  state->recurrence_scalar = sqrt(squares.values[0]);
  state->factor = 1 / state->recurrence_scalar;
  state->column = 0;
}

// The error after one pass is its rounding error plus the losses of the basis times the
// coefficients, relative to a norm computed by Pythagoras' theorem. That norm is unreliable after
// heavy cancellation or if the squares are out of range. Once started, second passes continue until
// the inherited loss is small again.
INLINE T estimate_loss(const State* state, const System* sys, T squared_norm) {
  const T inverse_scale = 1 / state->step;
  T remaining_squares = squared_norm, error_bound = sqrt(squared_norm), coefficient_sum = 0,
    previous_loss = 0;
  for (int j = 0; j <= state->column; j++) {
    const T coefficient = fabs(FIRST_PASS_COEFFICIENTS[j]) * inverse_scale;
    previous_loss = j > 0 ? LOSSES[j - 1] : 0;
    remaining_squares -= coefficient * coefficient;
    coefficient_sum += coefficient;
    error_bound += previous_loss * coefficient_sum;
  }
  const T loss = error_bound / sqrt(remaining_squares);
  return remaining_squares > squared_norm / 64 &&
                 (previous_loss > 0 ? loss : loss * loss) <= MAX_LOSS
             ? loss
             : 0;
}

// A power of two keeps the squares of the next sweep in range, whatever the scale of A.
INLINE void update_first(State* state, const System* sys, Sums sums) {
  reduce_coefficients(sys, state->column + 1, FIRST_PASS_COEFFICIENTS);
  if (LOCAL_ID == 0) LOSSES[state->column] = estimate_loss(state, sys, sums.values[1]);
  FULL_BARRIER;
  state->factor = ldexp((T)1, -ilogb(clamp(sums.values[0], REAL_MIN, 1 / REAL_MIN)));
  if (!isfinite(sums.values[0])) abort_cycle(state, NOT_FINITE);
}

INLINE Sums sweep_second(const State* state, const System* sys) {
  Sums sums = {{0}};
  FOR_EACH_BATCH(base) {
    T r[BATCH];
    combine_basis(r, sys, state->column + 1, FIRST_PASS_COEFFICIENTS, base);
    FOR_EACH_IN_BATCH(k) r[k] = (sys->q[BATCH_INDEX(base, k)] - r[k]) * state->factor;
    FOR_EACH_IN_BATCH(k) if (IS_IN_RANGE(base, k)) {
      sys->r[BATCH_INDEX(base, k)] = r[k];
      sums.values[0] = fma(r[k], r[k], sums.values[0]);
    }
  }
  project_onto_basis(sys, count_second_pass_columns(sys, state->column), sys->r,
                     SECOND_PASS_COEFFICIENTS);
  return sums;
}

// Appends a column to the triangular factor. Work-item 0 writes only what no work-item reads here.
INLINE void update_second(State* state, const System* sys, Sums squares) {
  const int last = state->column, second_pass_count = count_second_pass_columns(sys, last);
  reduce_coefficients(sys, second_pass_count, SECOND_PASS_COEFFICIENTS);
  const T unscale = 1 / state->factor;
  T remaining_squares = squares.values[0], rotated = 0;
  for (int i = 0; i <= last; i++) {
    const T correction = i < second_pass_count ? SECOND_PASS_COEFFICIENTS[i] : 0;
    const T element = fma(correction, unscale, FIRST_PASS_COEFFICIENTS[i]);
    remaining_squares -= correction * correction;
    state->step = fmax(state->step, fabs(element));
    const T cosine = i > 0 ? COSINES[i - 1] : 1, sine = i > 0 ? SINES[i - 1] : 0;
    if (LOCAL_ID == 0 && i > 0) TRIANGLE(last)[i - 1] = cosine * rotated + sine * element;
    rotated = cosine * element - sine * rotated;
  }
  // A vector that shrinks much in the second pass too is only rounding error.
  const T vector_norm = remaining_squares > squares.values[0] / 4 ? sqrt(remaining_squares) : 0;
  const T subdiagonal = vector_norm * unscale, pivot = hypot(rotated, subdiagonal);
  state->step = fmax(state->step, subdiagonal);
  if (!(pivot > 4 * REAL_EPSILON * state->step)) {
    abort_cycle(state, BREAKDOWN);
    return;
  }
  const T cosine = rotated / pivot, sine = subdiagonal / pivot;
  if (LOCAL_ID == 0) {
    TRIANGLE(last)[last] = pivot;
    COSINES[last] = cosine;
    SINES[last] = sine;
    ROTATED_RHS[last] = cosine * state->recurrence_scalar;
  }
  state->recurrence_scalar *= -sine;
  state->factor = 1 / vector_norm;
  count_iteration(state, sys, fabs(state->recurrence_scalar));
  if (++state->column == sys->restart) state->mode = CLOSING;
}

// Back substitution. The coordinates of the update overwrite the first-pass coefficients.
INLINE void update_cycle_end(const State* state, const System* sys) {
  for (int j = state->column - 1; j >= 0; j--) {
    FULL_BARRIER;
    const T coordinate = ROTATED_RHS[j] / TRIANGLE(j)[j];
    if (LOCAL_ID == 0) FIRST_PASS_COEFFICIENTS[j] = coordinate;
    FOR_EACH_STRIDED(i, 0, j) ROTATED_RHS[i] = fma(-coordinate, TRIANGLE(j)[i], ROTATED_RHS[i]);
  }
  FULL_BARRIER;
}

// The end of a cycle writes only p, so that x can be restored if its residual is smaller.
INLINE void sweep_last(const State* state, const System* sys) {
  const bool closes = state->mode == CLOSING;
  const int count = closes ? state->column : count_second_pass_columns(sys, state->column - 1);
  FOR_EACH_BATCH(base) {
    T next[BATCH], p[BATCH];
    combine_basis(next, sys, count, closes ? FIRST_PASS_COEFFICIENTS : SECOND_PASS_COEFFICIENTS,
                  base);
    FOR_EACH_IN_BATCH(k) {
      const long i = BATCH_INDEX(base, k);
      next[k] = closes ? fma(get_weight(sys, i), next[k], sys->x[i])
                       : (sys->r[i] - next[k]) * state->factor;
      p[k] = closes ? next[k] : get_weight(sys, i) * next[k];
    }
    FOR_EACH_IN_BATCH(k) if (IS_IN_RANGE(base, k)) {
      const long i = BATCH_INDEX(base, k);
      sys->p[i] = p[k];
      if (!closes) sys->basis[i + state->column * sys->stride] = next[k];
    }
  }
}
