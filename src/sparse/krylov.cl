// Code shared by the Krylov methods. A step starts with q = A p, and has three sweeps over the
// vectors; between them the method updates its scalars from the previous sweep's sums. A step in
// which p is the next x checks the true residual. Every work-item holds the whole state, and
// updates it identically.
//
// A method's file defines sweep_first(), sweep_second(), sweep_last(), update_first(),
// update_second(), update_cycle_start() and update_cycle_end(). krylov_drivers.cl runs them.

// SolverStatus of sparse/krylov_problem.h.
enum { RUNNING, CONVERGED, ITERATION_LIMIT, STAGNATED, INDEFINITE, BREAKDOWN, NOT_FINITE };

// A cycle is STARTING from the true residual, ITERATING, and CLOSING with the next x in p.
enum { CHECKING, STARTING, ITERATING, CLOSING, DONE };

typedef struct {
  int status;  // the first member, which the host polls
  int iterations, mode;
  int pending_status;  // becomes the status, unless the next check finds convergence
  int exponent;        // b is divided by this power of two, so that squares stay in range
  int x_exponent;      // the same for x; they differ if the host has scaled A
  int reverts;         // the last cycle increased the residual, so the previous x is the result
  int column;          // of the basis
  T norm;              // of b
  T residual;          // the latest true residual, divided by `norm`
  T estimate;          // the recurrence's residual / `norm`; a cycle ends at `target_residual`
  T target_residual;
  T recurrence_scalar, step, factor;  // defined by the method
} State;

#if LOCAL_VECTOR_LENGTH > 0
#define VECTOR_SPACE __local
#else
#define VECTOR_SPACE __global
#endif

typedef struct __attribute__((aligned(2 * sizeof(T)))) {
  T values[SUM_COUNT];
} Sums;

#define FOR_EACH_SUM(c) UNROLL for (int c = 0; c < SUM_COUNT; c++)

INLINE Sums add_sums(Sums a, Sums b) {
  FOR_EACH_SUM(c) a.values[c] += b.values[c];
  return a;
}

DEFINE_WORK_GROUP_REDUCTION(reduce_sums, Sums, add_sums(a, b))

// One system, of which this work-group sweeps the elements from `first` to before `end`.
typedef struct {
  long first, end, stride;
  VECTOR_SPACE T *x, *p, *r;
  const VECTOR_SPACE T* q;
  const __global T *b, *weights;
  __global T *basis, *hessenberg;
  __local Sums* shared;
  T tolerance;
  int max_iterations, restart, group, group_count;
} System;

#define FOR_EACH_INDEX(i) FOR_EACH_STRIDED(i, sys->first, sys->end)

// A store stalls later loads, so the sweeps that dominate a step's time load BATCH elements first.
// An index beyond the end is replaced by the first of the batch.
#define FOR_EACH_BATCH(base) \
  for (long base = sys->first + LOCAL_ID; base < sys->end; base += BATCH * LOCAL_SIZE)
#define FOR_EACH_IN_BATCH(k) UNROLL for (int k = 0; k < BATCH; k++)
#define IS_IN_RANGE(base, k) (base + k * LOCAL_SIZE < sys->end)
#define BATCH_INDEX(base, k) (IS_IN_RANGE(base, k) ? base + k * LOCAL_SIZE : base)

#define FULL_BARRIER BARRIER(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// The preconditioner multiplies element i by this.
INLINE T get_weight(const System* sys, long i) { return sys->weights ? sys->weights[i] : 1; }

// The 1-norm of b, and a downscaled copy in case that overflows.
#define DOWNSCALE_EXPONENT 40
INLINE Sums sweep_l1_norm(const System* sys) {
  Sums sums = {{0}};
  FOR_EACH_INDEX(i) {
    sums.values[0] += fabs(sys->b[i]);
    sums.values[1] += fabs(sys->b[i]) / (1L << DOWNSCALE_EXPONENT);
  }
  return sums;
}

INLINE void initialize_state(State* state, const System* sys, Sums l1_norm, int matrix_exponent) {
  const bool is_zero = l1_norm.values[0] == 0,
             is_solvable = !is_zero && isfinite(l1_norm.values[1]);
  state->status = is_solvable ? RUNNING : is_zero ? CONVERGED : NOT_FINITE;
  state->mode = is_solvable ? CHECKING : DONE;
  state->pending_status = RUNNING;
  state->iterations = state->column = state->reverts = 0;
  state->exponent = !is_solvable                  ? 0
                    : isfinite(l1_norm.values[0]) ? ilogb(l1_norm.values[0])
                                                  : ilogb(l1_norm.values[1]) + DOWNSCALE_EXPONENT;
  state->x_exponent = state->exponent - matrix_exponent;
  state->residual = is_solvable ? INFINITY : is_zero ? 0 : NAN;
  state->estimate = INFINITY;
  state->target_residual = fmax(sys->tolerance, REAL_EPSILON / 16);
  state->norm = state->recurrence_scalar = state->step = state->factor = 0;
}

// Initializes x and p, and returns the squared norm of b.
INLINE Sums sweep_initial_guess(const State* state, const System* sys,
                                const __global T* initial_guess) {
  Sums sums = {{0}};
  FOR_EACH_INDEX(i) {
    const T b = ldexp(sys->b[i], -state->exponent);
    sums.values[0] = fma(b, b, sums.values[0]);
    sys->x[i] = sys->p[i] =
        initial_guess && state->mode != DONE ? ldexp(initial_guess[i], -state->x_exponent) : 0;
  }
  return sums;
}

// Accumulates the dot products r.r and r.z, where z is the preconditioned r.
INLINE void add_squares(Sums* sums, T r, T r_weight) {
  sums->values[0] = fma(r, r, sums->values[0]);
  sums->values[1] = fma(r, r_weight * r, sums->values[1]);
}

// The residual check applies to the result as it will be returned, which may have overflowed or
// underflowed.
INLINE void sweep_round(const State* state, const System* sys) {
  FOR_EACH_INDEX(i) sys->p[i] = ldexp(ldexp(sys->p[i], state->x_exponent), -state->x_exponent);
}

// Tests p explicitly, since an empty column of a sparse matrix would hide an infinity.
INLINE Sums sweep_residual(const State* state, const System* sys) {
  Sums sums = {{0}};
  FOR_EACH_INDEX(i) {
    const T r = isfinite(sys->p[i]) ? ldexp(sys->b[i], -state->exponent) - sys->q[i] : NAN;
    sys->r[i] = r;
    add_squares(&sums, r, get_weight(sys, i));
  }
  return sums;
}

// Only the true residual terminates a solve.
INLINE void check_convergence(State* state, const System* sys, T squares) {
  const T residual = sqrt(squares) / state->norm;
  state->status = residual <= sys->tolerance                 ? CONVERGED
                  : !isfinite(residual)                      ? NOT_FINITE
                  : state->pending_status != RUNNING         ? state->pending_status
                  : state->iterations >= sys->max_iterations ? ITERATION_LIMIT
                  : residual >= state->residual              ? STAGNATED
                                                             : RUNNING;
  // Rounding can make a GMRES cycle increase the residual. CG reduces its error even when its
  // residual increases.
  state->reverts = KEEPS_BEST && isfinite(state->residual) && !(residual <= state->residual);
  if (!state->reverts) state->residual = residual;
  state->mode = state->status == RUNNING ? STARTING : DONE;
  // The recurrence underestimated the residual, so the next cycle gets a lower target.
  if (state->estimate <= state->target_residual) state->target_residual /= 2;
}

INLINE void count_iteration(State* state, const System* sys, T residual_norm) {
  state->estimate = residual_norm / state->norm;
  state->iterations++;
  if (!(state->estimate > state->target_residual) || state->iterations >= sys->max_iterations)
    state->mode = CLOSING;
}

INLINE void abort_cycle(State* state, int failure) {
  state->pending_status = failure;
  state->mode = CLOSING;
}

INLINE void store_solution(const State* state, const System* sys, __global T* solution) {
  const VECTOR_SPACE T* x = state->reverts ? sys->x : sys->p;
  FOR_EACH_INDEX(i) solution[i] = isfinite(state->residual) ? ldexp(x[i], state->x_exponent) : NAN;
}
