// The moments and the range of each row of a CSR matrix, whose implicit elements equal fill[row],
// or 0 if `fill` is null. `lane_count` work-items, a power of two, read a row twice.
typedef struct {
  T sum, squares, least, greatest;
  int count, missing_kind;  // 1 for NaN, and 2 for NA
} RowState;

INLINE RowState merge_lanes(RowState a, __local RowState* shared, int lane_count) {
  const int local_id = get_local_id(0), lane = local_id & (lane_count - 1);
  for (int stride = lane_count / 2; stride > 0; stride /= 2) {
    if (lane / stride == 1) shared[local_id] = a;
    LOCAL_BARRIER;
    if (lane < stride) {
      const RowState b = shared[local_id + stride];
      a.sum += b.sum;
      a.squares += b.squares;
      a.least = fmin(a.least, b.least);
      a.greatest = fmax(a.greatest, b.greatest);
      a.count += b.count;
      a.missing_kind = max(a.missing_kind, b.missing_kind);
    }
  }
  if (lane == 0) shared[local_id] = a;
  LOCAL_BARRIER;
  return shared[local_id - lane];
}

// Adds `count` copies of x. `error` is the compensation of the sum.
INLINE void add_elements(RowState* state, T* error, T x, int count) {
  if (isnan(x)) {
    state->missing_kind = max(state->missing_kind, IS_NA(x) ? 2 : 1);
    return;
  }
  ADD_COMPENSATED(T, state->sum, *error, x * count)
  state->least = fmin(state->least, x);
  state->greatest = fmax(state->greatest, x);
  state->count += count;
}

// `results` has a column each for the mean, variance, standard deviation, minimum and maximum.
__kernel void summarize_rows(__global T* results, __global int* counts,
                             const __global T* restrict values, const __global T* fill,
                             const __global long* offsets, long row_count, int column_count,
                             int lane_count, int na_rm) {
  __local RowState shared[LOCAL_SIZE];
  const long row = min(GLOBAL_ID / lane_count, row_count - 1), end = offsets[row + 1];
  const int lane = get_local_id(0) & (lane_count - 1);
  const int implicit_count = lane == 0 ? column_count - (end - offsets[row]) : 0;
  const T implicit = fill ? fill[row] : 0;

  RowState state = {0, 0, REAL_INF, -REAL_INF, 0, 0};
  T error = 0;
  if (implicit_count > 0) add_elements(&state, &error, implicit, implicit_count);
  UNROLL_ON_GPU(4) for (long entry = offsets[row] + lane; entry < end; entry += lane_count) {
    add_elements(&state, &error, values[entry], 1);
  }
  if (isfinite(state.sum)) state.sum += error;
  const RowState total = merge_lanes(state, shared, lane_count);
  const T mean = total.least == total.greatest ? total.least : total.sum / total.count;

  // The sum of the deviations corrects the rounding of the mean.
  const T factor = get_scale_factor(fmax(fabs(total.least), fabs(total.greatest)));
  state.sum = state.squares = error = 0;
  if (implicit_count > 0 && !isnan(implicit)) {
    const T deviation = implicit * factor - mean * factor;
    state.sum = deviation * implicit_count;
    state.squares = deviation * deviation * implicit_count;
  }
  UNROLL_ON_GPU(4) for (long entry = offsets[row] + lane; entry < end; entry += lane_count) {
    const T deviation = isnan(values[entry]) ? 0 : values[entry] * factor - mean * factor;
    state.sum += deviation;
    ADD_COMPENSATED(T, state.squares, error, deviation * deviation)
  }
  state.squares += error;
  LOCAL_BARRIER;
  state = merge_lanes(state, shared, lane_count);
  if (lane > 0 || GLOBAL_ID / lane_count >= row_count) return;

  const T m2 = state.squares - state.sum * state.sum / total.count;
  const T variance = (m2 < 0 ? 0 : m2) / (total.count - 1);
  const bool is_missing_row = !na_rm && total.missing_kind > 0;
  const bool has_variance = !is_missing_row && total.count > 1;
  const T missing = total.missing_kind == 2 ? NA : REAL_NAN;
  counts[row] = total.count;
  results[row] = is_missing_row ? missing : mean;
  results[row_count + row] = has_variance ? variance / factor / factor : NA;
  results[2 * row_count + row] = has_variance ? sqrt(variance) / factor : NA;
  results[3 * row_count + row] = is_missing_row ? missing : total.least;
  results[4 * row_count + row] = is_missing_row ? missing : total.greatest;
}
