// Conjugate gradients, on krylov.cl. `recurrence_scalar` is r.z; `step` and `factor` are alpha and
// beta.

INLINE Sums sweep_first(const State* state, const System* sys) {
  Sums sums = {{0}};
  FOR_EACH_BATCH(base) {
    T p[BATCH], q[BATCH];
    FOR_EACH_IN_BATCH(k) p[k] = sys->p[BATCH_INDEX(base, k)], q[k] = sys->q[BATCH_INDEX(base, k)];
    FOR_EACH_IN_BATCH(k)
    sums.values[0] = IS_IN_RANGE(base, k) ? fma(p[k], q[k], sums.values[0]) : sums.values[0];
  }
  return sums;
}

INLINE void update_cycle_start(State* state, Sums squares) {
  state->recurrence_scalar = squares.values[1];
}

INLINE void update_first(State* state, const System* sys, Sums sums) {
  const T curvature = sums.values[0];
  const bool can_step = curvature > 0 && state->recurrence_scalar > 0 && isfinite(curvature);
  state->step = can_step ? state->recurrence_scalar / curvature : 0;
  if (!can_step) abort_cycle(state, isfinite(curvature) ? INDEFINITE : NOT_FINITE);
}

INLINE Sums sweep_second(const State* state, const System* sys) {
  Sums sums = {{0}};
  FOR_EACH_BATCH(base) {
    T r[BATCH], weights[BATCH];
    FOR_EACH_IN_BATCH(k) {
      const long i = BATCH_INDEX(base, k);
      r[k] = fma(-state->step, sys->q[i], sys->r[i]), weights[k] = get_weight(sys, i);
    }
    FOR_EACH_IN_BATCH(k) if (IS_IN_RANGE(base, k)) {
      add_squares(&sums, r[k], weights[k]);
      sys->r[BATCH_INDEX(base, k)] = r[k];
    }
  }
  return sums;
}

INLINE void update_second(State* state, const System* sys, Sums squares) {
  state->factor = squares.values[1] / state->recurrence_scalar;
  state->recurrence_scalar = squares.values[1];
  count_iteration(state, sys, sqrt(squares.values[0]));
}

INLINE void update_cycle_end(const State* state, const System* sys) {}

// x is updated here, where p is read anyway.
INLINE void sweep_last(const State* state, const System* sys) {
  if (state->mode == STARTING) {
    FOR_EACH_INDEX(i) sys->p[i] = get_weight(sys, i) * sys->r[i];
    return;
  }
  FOR_EACH_BATCH(base) {
    T x[BATCH], p[BATCH];
    FOR_EACH_IN_BATCH(k) {
      const long i = BATCH_INDEX(base, k);
      x[k] = fma(state->step, sys->p[i], sys->x[i]);
      p[k] = fma(state->factor, sys->p[i], get_weight(sys, i) * sys->r[i]);
    }
    FOR_EACH_IN_BATCH(k) if (IS_IN_RANGE(base, k)) {
      sys->x[BATCH_INDEX(base, k)] = x[k];
      sys->p[BATCH_INDEX(base, k)] = state->mode == CLOSING ? x[k] : p[k];
    }
  }
}
