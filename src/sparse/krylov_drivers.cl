// Drivers for the methods of krylov.cl: one system on the whole device, with a launch for each
// sweep; or many systems, with a work-group for each.

// Phase of sparse/krylov_whole_device.cpp.
enum { FIRST, SECOND, LAST, MEASURE, INITIALIZE, NORMALIZE, FINALIZE };

// The scalar update that precedes the sweep of `phase`, from the sums of the previous sweep.
INLINE void update_state(int phase, State* state, const System* sys, Sums sums) {
  if (phase == SECOND && state->mode == CHECKING) {
    check_convergence(state, sys, sums.values[0]);
    update_cycle_start(state, sums);
  } else if (phase == SECOND && state->mode == ITERATING) {
    update_first(state, sys, sums);
  } else if (phase == LAST) {
    if (state->mode == ITERATING) update_second(state, sys, sums);
    if (state->mode == CLOSING) update_cycle_end(state, sys);
  }
}

// Returns the sums of the work-group.
INLINE Sums run_sweep(int phase, State* state, const System* sys) {
  Sums sums = {{0}};
  if (state->mode == DONE) return sums;
  if (phase == LAST) {
    if (state->mode == STARTING) FOR_EACH_INDEX(i) sys->x[i] = sys->p[i];
    sweep_last(state, sys);
    if (state->mode == CLOSING) sweep_round(state, sys);
    state->mode = state->mode == CLOSING ? CHECKING : ITERATING;
    return sums;
  }
  if (state->mode == CHECKING) {
    sums = sweep_residual(state, sys);
  } else if (state->mode == ITERATING) {
    sums = phase == FIRST ? sweep_first(state, sys) : sweep_second(state, sys);
  }
  return reduce_sums(sums, sys->shared);
}

// The first six buffers have an element or a column for each system; the next five, for each system
// that is being solved.
#define PROBLEM_PARAMETERS                                                                     \
  const __global T *b, const __global T *initial_guess, const __global T *weights,             \
      const __global int *matrix_exponents, __global T *solution, __global T *residuals,       \
      __global T *vectors, __global T *basis, __global T *hessenberg, __global State *states,  \
      __global int *reports, long n, long stride, long weights_stride, long hessenberg_stride, \
      T tolerance, int max_iterations, int restart, long system

// Declares the System with index `system` and scratch slot `slot`. The caller sets its vectors and
// its index range.
#define DECLARE_SYSTEM(sys, slot)                                \
  __local Sums shared[LOCAL_SIZE];                               \
  System sys;                                                    \
  sys.stride = stride;                                           \
  sys.b = b + system * n;                                        \
  sys.weights = weights ? weights + system * weights_stride : 0; \
  sys.basis = basis + (slot)*stride * restart;                   \
  sys.hessenberg = hessenberg + (slot)*hessenberg_stride;        \
  sys.shared = shared;                                           \
  sys.tolerance = tolerance;                                     \
  sys.max_iterations = max_iterations;                           \
  sys.restart = restart;                                         \
  if (initial_guess) initial_guess += system * n;                \
  solution += system * n

#define WRITE_REPORT(state, slot)             \
  {                                           \
    reports[2 * slot] = state.status;         \
    reports[2 * slot + 1] = state.iterations; \
    residuals[system] = state.residual;       \
  }

#if LOCAL_VECTOR_LENGTH == 0
// The state and the partial sums are double-buffered by `parity`: a launch reads what the previous
// one wrote. Every work-group can repeat the scalar update, unless that writes to global memory.
WORK_GROUP_KERNEL run_phase(PROBLEM_PARAMETERS, const __global T* q, long q_offset,
                            __global Sums* group_sums, int group_count, long elements_per_group,
                            int phase, int updates, int sweeps, int parity) {
  DECLARE_SYSTEM(sys, 0);
  sys.x = vectors, sys.p = vectors + stride, sys.r = vectors + 2 * stride, sys.q = q + q_offset;
  sys.group = WORK_GROUP_ID, sys.group_count = group_count;
  sys.first = WORK_GROUP_ID * elements_per_group, sys.end = min(sys.first + elements_per_group, n);
  Sums sums = {{0}};
  if (updates) {
    FOR_EACH_STRIDED(group, 0, group_count)
    sums = add_sums(sums, group_sums[(1 - parity) * group_count + group]);
    sums = reduce_sums(sums, shared);
  }
  State state;
  if (phase == MEASURE || phase == INITIALIZE) {
    initialize_state(&state, &sys, sums, matrix_exponents ? matrix_exponents[system] : 0);
    sums = reduce_sums(
        phase == MEASURE ? sweep_l1_norm(&sys) : sweep_initial_guess(&state, &sys, initial_guess),
        shared);
  } else {
    state = states[1 - parity];
    if (phase == NORMALIZE) state.norm = sqrt(sums.values[0]);
    if (phase == FINALIZE) store_solution(&state, &sys, solution);
    if (updates) update_state(phase, &state, &sys, sums);
    if (sweeps && phase <= LAST) sums = run_sweep(phase, &state, &sys);
  }
  if (sweeps && LOCAL_ID == 0) group_sums[parity * group_count + WORK_GROUP_ID] = sums;
  if (WORK_GROUP_ID > 0 || LOCAL_ID > 0) return;
  states[parity] = state;
  if (phase == FINALIZE) WRITE_REPORT(state, 0)
}
#endif

// A work-group runs up to `max_steps` steps on its own sparse system, which bounds the duration of
// a launch.
WORK_GROUP_KERNEL run_work_groups(PROBLEM_PARAMETERS, const __global int* row_offsets,
                                  const __global int* indices, const __global T* values,
                                  long values_stride, int resumes, int max_steps) {
  system += WORK_GROUP_ID;
  values += system * values_stride;
  vectors += WORK_GROUP_ID * 4 * stride;
  DECLARE_SYSTEM(sys, WORK_GROUP_ID);
#if LOCAL_VECTOR_LENGTH > 0
  __local T work_vectors[4 * LOCAL_VECTOR_LENGTH];
#else
  __global T* work_vectors = vectors;
#endif
  VECTOR_SPACE T* q = work_vectors + 3 * stride;
  sys.x = work_vectors, sys.p = work_vectors + stride, sys.r = work_vectors + 2 * stride, sys.q = q;
  sys.group = 0, sys.group_count = 1;
  sys.first = 0, sys.end = n;
#define COPY_VECTORS(destination, source)                                     \
  for (int k = 0; k < (LOCAL_VECTOR_LENGTH > 0 ? 3 : 0); k++) {               \
    FOR_EACH_STRIDED(i, k* stride, k* stride + n) destination[i] = source[i]; \
  }

  State state;
  if (resumes) {
    state = states[WORK_GROUP_ID];
    if (state.mode == DONE) return;
    COPY_VECTORS(work_vectors, vectors)
  } else {
    initialize_state(&state, &sys, reduce_sums(sweep_l1_norm(&sys), shared),
                     matrix_exponents ? matrix_exponents[system] : 0);
    state.norm =
        sqrt(reduce_sums(sweep_initial_guess(&state, &sys, initial_guess), shared).values[0]);
  }
  FULL_BARRIER;
  for (int step = 0; step < max_steps && state.mode != DONE; step++) {
    FOR_EACH_STRIDED(row, 0, n) {
      T sum = 0;
      const int end = row_offsets[row + 1];
      for (int entry = row_offsets[row]; entry < end; entry++)
        sum = fma(values[entry], sys.p[indices[entry]], sum);
      q[row] = sum;
    }
    FULL_BARRIER;
    Sums sums = {{0}};
    UNROLL for (int phase = FIRST; phase <= LAST; phase++) {
      update_state(phase, &state, &sys, sums);
      sums = run_sweep(phase, &state, &sys);
    }
    FULL_BARRIER;
  }
  if (state.mode == DONE) {
    store_solution(&state, &sys, solution);
  } else {
    COPY_VECTORS(vectors, work_vectors)
  }
  if (LOCAL_ID > 0) return;
  states[WORK_GROUP_ID] = state;
  WRITE_REPORT(state, WORK_GROUP_ID)
}
