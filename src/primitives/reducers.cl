// The reducers of reduce.cl. REDUCER selects one of the sections, each of which defines:
//   State                        at most 80 bytes; its identity is IDENTITY, by default all zero
//   accumulate(state, x, index)  adds an element
//   accumulate_batch(state, x)   optional: adds PER_ITEM elements on a fast path, or returns false
//   merge(state, other)          adds another state
//   finalize(state, ...)         writes the results, at a stride of `output_count`
// `variant` chooses at run time between reductions that share a section.
#define SUM 0
#define PRODUCT 1
#define MOMENTS 2
#define NORM 3
#define EXTREMES 4
#define EXTREME_INDEX 5

#define ACCUMULATE INLINE void accumulate(State* s, T x, long index, int variant)
#define ACCUMULATE_BATCH INLINE bool accumulate_batch(State* s, const T* x, int variant)
#define MERGE INLINE void merge(State* s, State other, int variant)
#define FINALIZE \
  INLINE void finalize(State s, __global RESULT* result, long output_count, int variant)

#if IS_COMPLEX
#define max_component(z) fmax(fabs((z).x), fabs((z).y))
#else
#define max_component(x) fabs(x)
#endif

#if REDUCER == SUM && !IS_FLOATING
#define RESULT long
typedef struct {
  long sum;
  int missing;
} State;
ACCUMULATE {
  s->sum += x;
  s->missing |= x == NA;
}
MERGE {
  s->sum += other.sum;
  s->missing |= other.missing;
}
FINALIZE { *result = s.missing ? NA_long : s.sum; }

#elif REDUCER == SUM  // variant 1: the mean
// Huge elements are scaled down and summed separately, since R's long double sums do not overflow
// in intermediate results.
#define RESULT T
#define HUGE_ELEMENT BY_PRECISION(0x1p86f, 0x1p982)
#define HUGE_SCALE ((REAL)0x1p41f)
typedef struct {
  T sum, error, huge, huge_error;
  long count;
} State;
ACCUMULATE {
  if (max_component(x) <= HUGE_ELEMENT) {
    ADD_COMPENSATED(T, s->sum, s->error, x)
  } else {
    const T scaled = x * (1 / HUGE_SCALE);
    ADD_COMPENSATED(T, s->huge, s->huge_error, scaled)
  }
  s->count++;
}
#define HAS_BATCH
ACCUMULATE_BATCH {
  bool in_range = true;
  UNROLL for (int j = 0; j < PER_ITEM; j++) {
    in_range &= (max_component(x[j]) <= HUGE_ELEMENT) & !(IS_COMPLEX && is_missing(x[j]));
  }
  if (!in_range) return false;
  UNROLL for (int j = 0; j < PER_ITEM; j++){ADD_COMPENSATED(T, s->sum, s->error, x[j])} s->count +=
      PER_ITEM;
  return true;
}
MERGE {
  ADD_COMPENSATED(T, s->sum, s->error, other.sum)
  ADD_COMPENSATED(T, s->huge, s->huge_error, other.huge)
  s->error += other.error;
  s->huge_error += other.huge_error;
  s->count += other.count;
}
// (sum + error) / count from a shared reciprocal, since more divisions would slow short reductions.
INLINE T divide_sum(T sum, T error, REAL count, REAL reciprocal) {
  const T estimate = sum * reciprocal;
  return isfinite(sum) ? fma(fma(-estimate, (T)count, sum) + error, (T)reciprocal, estimate)
                       : estimate;
}
FINALIZE {
  if (variant == 0 && max_component(s.huge) + max_component(s.huge_error) == 0 && !IS_COMPLEX) {
    *result = s.sum + s.error;
    return;
  }
  const REAL count = variant ? s.count : 1, reciprocal = variant ? 1 / count : 1;
  *result = divide_sum(s.huge, s.huge_error, count, reciprocal) * HUGE_SCALE +
            divide_sum(s.sum, s.error, count, reciprocal);
}

#elif REDUCER == PRODUCT
// The exponent is stored separately, so that no order of the factors overflows or underflows.
#define RESULT T
#define IDENTITY \
  { from_real(1), 0 }
typedef struct {
  T fraction;
  long exponent;
} State;
INLINE T normalize_factor(T x, long* exponent) {
  const REAL abs_value = max_component(x);
  if (!(abs_value < (REAL)0x1p-50f || abs_value > (REAL)0x1p50f) || abs_value == 0 ||
      isinf(abs_value))
    return x;
  const int shift = CLAMPED_EXPONENT(abs_value);
  *exponent += shift;
  return x * POWER_OF_TWO(-shift);
}
ACCUMULATE {
  const T factor = normalize_factor(x, &s->exponent);
  s->fraction = normalize_factor(multiply(s->fraction, factor), &s->exponent);
}
MERGE {
  accumulate(s, other.fraction, 0, variant);
  s->exponent += other.exponent;
}
FINALIZE { *result = ldexp(s.fraction, (int)clamp(s.exponent, -4096L, 4096L)); }

#elif REDUCER == MOMENTS  // variant 1: only the variance; 2: only its root; 3: scaled moments
// Sums of x - center and of its square. The center tracks the mean, to avoid cancellation. Each x
// is first multiplied by `scale`, a power of two that keeps the largest between SMALL and about
// LARGE, and so the squares in range. It stays 1 for data of moderate magnitude.
#define RESULT T
#define SMALL BY_PRECISION(0x1p-24f, 0x1p-400)
#define LARGE BY_PRECISION(0x1p44f, 0x1p480)
#define IDENTITY \
  { 1 }
typedef struct {
  T scale, center, sum, sum_error, squares, squares_error;
  long count;
} State;
INLINE bool has_only_zeros(const State* s) { return s->center == 0 && s->squares == 0; }
INLINE void rescale(State* s, T scale) {
  const T ratio = scale * get_scale_factor(s->scale);
  s->scale = scale;
  s->center *= ratio;
  s->sum *= ratio;
  s->sum_error *= ratio;
  s->squares = s->squares * ratio * ratio;
  s->squares_error = s->squares_error * ratio * ratio;
}
INLINE void add_squares(State* s, T squares) {
  ADD_COMPENSATED(T, s->squares, s->squares_error, squares);
}
INLINE void recenter(State* s, T center) {
  if (!isfinite(center) || !isfinite(s->sum)) return;
  const T step = center - s->center, sum = fma(-step, (T)s->count, s->sum) + s->sum_error;
  add_squares(s, -step * (s->sum + s->sum_error + sum));
  s->center = center;
  s->sum = sum;
  s->sum_error = 0;
}
// Adds `count` elements, and updates the center whenever the total count has doubled.
INLINE void add_sums(State* s, T sum, T squares, int count) {
  ADD_COMPENSATED(T, s->sum, s->sum_error, sum)
  add_squares(s, squares);
  const long previous_count = s->count;
  s->count += count;
  if ((s->count ^ previous_count) > previous_count) recenter(s, s->center + s->sum / s->count);
}
ACCUMULATE {
  const T abs_value = fabs(x * s->scale);
  if (abs_value > LARGE || (abs_value < SMALL && x != 0 && has_only_zeros(s))) {
    if (isfinite(x)) rescale(s, get_scale_factor(fabs(x)));
  }
  x *= s->scale;
  if (s->count == 0 && isfinite(x)) s->center = x;
  const T deviation = x - s->center;
  add_sums(s, deviation, deviation * deviation, 1);
}
#define HAS_BATCH
ACCUMULATE_BATCH {
  const T center = s->count == 0 ? x[0] : s->center;
  T sum = 0, squares = 0;
  UNROLL for (int j = 0; j < PER_ITEM; j++) {
    const T deviation = fma(x[j], s->scale, -center);
    sum += deviation;
    squares = fma(deviation, deviation, squares);
  }
  const T norm_squared = fma(center, center, squares);
  if (!(norm_squared >= SMALL * SMALL && norm_squared <= LARGE * LARGE)) {
    bool are_zeros = true;
    UNROLL for (int j = 0; j < PER_ITEM; j++) are_zeros &= x[j] == 0;
    if (!(norm_squared <= LARGE * LARGE) || (!are_zeros && has_only_zeros(s))) return false;
  }
  s->center = center;
  add_sums(s, sum, squares, PER_ITEM);
  return true;
}
MERGE {
  if (s->count == 0 || other.count == 0) {
    if (s->count == 0) *s = other;
    return;
  }
  if (s->scale != other.scale) {
    const bool adopts_scale =
        has_only_zeros(s) || (other.scale < s->scale && !has_only_zeros(&other));
    const T scale = adopts_scale ? other.scale : s->scale;
    rescale(s, scale);
    rescale(&other, scale);
  }
  const T other_deviation = other.sum + (other.center - s->center) * other.count;
  const T center = s->center + (s->sum + other_deviation) / (s->count + other.count);
  recenter(s, center);
  recenter(&other, center);
  s->sum += other.sum;
  add_squares(s, other.squares);
  s->squares_error += other.squares_error;
  s->count += other.count;
}
FINALIZE {
  const T sum = isfinite(s.sum) ? s.sum + s.sum_error : s.sum;
  const T squares = isfinite(s.squares) ? s.squares + s.squares_error : s.squares;
  const T mean_offset = sum / s.count, mean = s.center + mean_offset;
  const T m2 = s.count == 0 ? 0 : squares - sum * mean_offset;
  const T variance = (m2 < 0 ? 0 : m2) / max(s.count - 1, 1L);
  const T inverse_scale = get_scale_factor(s.scale);
  const T residual = (s.center - mean) + mean_offset;
  if (variant == 3) {  // see download_moments() in primitives/reduce.cpp
    result[0] = mean;
    result[output_count] = residual;
    result[2 * output_count] = s.count < 2 ? -1 : variance;
    result[3 * output_count] = inverse_scale;
    return;
  }
  const T dispersion = (variant == 2 ? sqrt(variance) : variance * inverse_scale) * inverse_scale;
  result[variant == 0 ? 2 * output_count : 0] = s.count < 2 ? NA : dispersion;
  if (variant != 0) return;
  result[0] = mean * inverse_scale;
  result[output_count] = residual * inverse_scale;
  result[3 * output_count] = sqrt(variance) * inverse_scale;
}

#elif REDUCER == NORM
// Blue's method: three sums of squares, of which the outer two are scaled into range.
#define RESULT REAL
#define LARGE BY_PRECISION(0x1p40f, 0x1p480)
#define SHRINK BY_PRECISION(0x1p-90f, 0x1p-600)
typedef struct {
  REAL small, middle, error, large;
} State;
INLINE void accumulate_component(State* s, REAL x) {
  const bool is_large = fabs(x) > LARGE, is_small = fabs(x) < 1 / LARGE;
  const REAL scaled = x * (is_large ? SHRINK : is_small ? 1 / SHRINK : 1), square = scaled * scaled;
  const REAL middle = is_large || is_small ? 0 : square;
  s->large += is_large ? square : 0;
  s->small += is_small ? square : 0;
  ADD_COMPENSATED(REAL, s->middle, s->error, middle)
}
ACCUMULATE {
  accumulate_component(s, real_part(x));
#if IS_COMPLEX
  accumulate_component(s, x.y);
#endif
}
MERGE {
  ADD_COMPENSATED(REAL, s->middle, s->error, other.middle)
  s->error += other.error;
  s->small += other.small;
  s->large += other.large;
}
FINALIZE {
  const REAL middle = sqrt(s.middle + s.error);
  const REAL others = hypot(sqrt(s.large) / SHRINK, sqrt(s.small) * SHRINK);
  *result = isnan(middle) || others == 0 ? middle : hypot(middle, others);
}

#elif REDUCER == EXTREMES  // variant 0: the minimum; 1: the maximum; 2: both; 3: all; 4: any
#define RESULT T
#if IS_FLOATING
#define IDENTITY \
  { INFINITY, -INFINITY, 0 }
#define IS_EMPTY(s) false
#else
#define IDENTITY \
  { -(NA + 1), NA, 0 }
#define IS_EMPTY(s) (s.maximum == NA)
#endif
typedef struct {
  T minimum, maximum;
  int missing;  // 1 for NaN; 3 for NA, which takes precedence as in R
} State;
ACCUMULATE {
  s->minimum = x < s->minimum && !is_missing(x) ? x : s->minimum;
  s->maximum = x > s->maximum ? x : s->maximum;
  if (is_missing(x)) s->missing |= IS_NA(x) ? 3 : 1;
}
MERGE {
  s->minimum = other.minimum < s->minimum ? other.minimum : s->minimum;
  s->maximum = other.maximum > s->maximum ? other.maximum : s->maximum;
  s->missing |= other.missing;
}
FINALIZE {
  if (variant >= 3) {
    const bool decided = variant == 3 ? s.minimum == 0 : s.maximum == 1;
    *result = decided ? variant == 4 : s.missing ? NA : variant == 3;
    return;
  }
  if (s.missing == 3 || IS_EMPTY(s)) s.minimum = s.maximum = NA;
#if IS_FLOATING
  if (s.missing == 1) s.minimum = s.maximum = NAN;
#endif
  result[0] = variant == 1 ? s.maximum : s.minimum;
  if (variant == 2) result[output_count] = s.maximum;
}

#elif REDUCER == \
    EXTREME_INDEX  // variant 0: the first minimum; 1: the first maximum; 2: the last one
#define RESULT long
typedef struct {
  T best;           // negated for a minimum
  long best_index;  // 1-based; 0 for none, and -1 after an NA
} State;
MERGE {
  const bool wins_tie =
      variant == 2 ? other.best_index > s->best_index : other.best_index < s->best_index;
  const bool better = other.best > s->best || (other.best == s->best && wins_tie);
  const bool wins =
      other.best_index < 0 || (other.best_index > 0 && (s->best_index == 0 || better));
  if (s->best_index >= 0 && wins) *s = other;
}
ACCUMULATE {
  if (is_missing(x)) s->best_index = -1;
  if (s->best_index < 0) return;
  const T value = variant == 0 ? -x : x;
  if (s->best_index == 0 || value > s->best || (variant == 2 && value == s->best)) {
    s->best = value;
    s->best_index = index + 1;
  }
}
// Most batches contain no new extreme.
#define HAS_BATCH
ACCUMULATE_BATCH {
  bool worse = s->best_index != 0;
  if (variant == 0) {
    UNROLL for (int j = 0; j < PER_ITEM; j++) worse &= x[j] > -s->best;
  } else {
    UNROLL for (int j = 0; j < PER_ITEM; j++) worse &= x[j] < s->best && !is_missing(x[j]);
  }
  return worse;
}
FINALIZE { *result = s.best_index <= 0 ? NA_long : s.best_index - 1; }
#endif

#ifndef IDENTITY
#define IDENTITY \
  { 0 }
#endif
