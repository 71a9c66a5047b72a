// The operations for scan.cl behind cumsum, cumprod, cummin and cummax. The host defines one of
// SUM, PRODUCT, MINIMUM and MAXIMUM.
//
// Floating-point sums and products use double-word arithmetic, so a result is nearly always
// correctly rounded, however the elements were grouped, and sums of positive numbers never
// decrease.
#define OUTPUT_START(first, i) (i)
#define OUTPUT_COUNT(first, last, count) (count)
#define map_element(x, i) (x)

#if defined(MINIMUM) || defined(MAXIMUM)
#define IS_COMMUTATIVE 1
#if IS_FLOATING
#define BOUND INFINITY
#else
#define BOUND INT_MAX
#endif
#ifdef MINIMUM
#define PRECEDES <
#else
#define PRECEDES >
#endif

typedef T State;

INLINE State make_identity(void) { return 0 PRECEDES 1 ? BOUND : -BOUND; }
INLINE State merge(State a, State b) {
  return IS_NA(b) || (!is_missing(a) && (is_missing(b) || b PRECEDES a)) ? b : a;
}
#define accumulate merge
#define finalize(state) (state)

#elif !IS_FLOATING
// R's integer sums are NA from the first NA or overflow on, even if they return into range.
#define IS_COMMUTATIVE 0

typedef struct {
  long overflowed;  // valid for a prefix of the vector; the host reads it
  long sum, min_prefix, max_prefix;
  int missing;  // the other members stop at the first NA
} State;

INLINE State make_identity(void) { return (State){0, 0, 0, 0, 0}; }
INLINE State merge(State a, State b) {
  if (a.missing) return a;
  const long min_prefix = min(a.min_prefix, a.sum + b.min_prefix),
             max_prefix = max(a.max_prefix, a.sum + b.max_prefix);
  return (State){min_prefix < -INT_MAX || max_prefix > INT_MAX, a.sum + b.sum, min_prefix,
                 max_prefix, b.missing};
}
INLINE State accumulate(State state, T x) {
  const long term = x == NA ? 0 : x;
  return merge(state, (State){0, term, term, term, x == NA});
}
INLINE T finalize(State state) { return state.missing || state.overflowed ? NA : (T)state.sum; }

#else
#define IS_COMMUTATIVE 1
#if IS_COMPLEX
#define ALL all
#else
#define ALL
#endif

// Exactly a + b - sum, where sum is their rounded sum.
INLINE T sum_error(T a, T b, T sum) {
  const T from_b = sum - a;
  return (a - (sum - from_b)) + (b - from_b);
}

// a b - multiply(a, b): exactly for real numbers, and to working precision for complex ones.
INLINE T product_error(T a, T b) {
#if IS_COMPLEX
  const T rotated = (T)(-b.y, b.x), first = a.x * b, second = a.y * rotated;
  return fma((T)a.x, b, -first) + fma((T)a.y, rotated, -second) +
         sum_error(first, second, first + second);
#else
  return fma(a, b, -(a * b));
#endif
}

// The low word is meaningless once the high word is not finite.
INLINE T round_sum(T high, T low) { return isfinite(low) ? high + low : high; }

#ifdef SUM
// Huge elements are scaled down and summed separately, since R's extended-precision sums have no
// intermediate overflow.
#if IS_SINGLE
#define HUGE_ELEMENT 0x1p86f
#else
#define HUGE_ELEMENT 0x1p982
#endif
#define HUGE_SCALE ((REAL)0x1p41f)

typedef struct {
  T high, low, huge;
} State;

INLINE State make_identity(void) { return (State){(T)0, (T)0, (T)0}; }
INLINE State add_term(State state, T x) {
  const T sum = state.high + x;
  return (State){sum, state.low + sum_error(state.high, x, sum), state.huge};
}
INLINE State add_huge_term(State state, T scaled) {
  const T sum = state.huge + scaled;
  return add_term((State){state.high, state.low, sum},
                  sum_error(state.huge, scaled, sum) * HUGE_SCALE);
}
INLINE State accumulate(State state, T x) {
  if (ALL(fabs(x) <= HUGE_ELEMENT)) return add_term(state, x);
  const T huge = fabs(x) > HUGE_ELEMENT && isfinite(x) ? x : (T)0;
  return add_huge_term(add_term(state, x - huge), huge * (1 / HUGE_SCALE));
}
INLINE State merge(State a, State b) {
  a.low += b.low;
  a = add_term(a, b.high);
  if (!ALL(b.huge == 0)) a = add_huge_term(a, b.huge);
  const T sum = round_sum(a.high, a.low);
  return (State){sum, a.low - (sum - a.high), a.huge};
}
INLINE T finalize(State state) {
  const T sum = round_sum(state.high, state.low);
  return ALL(state.huge == 0) ? sum : (state.huge + sum * (1 / HUGE_SCALE)) * HUGE_SCALE;
}

#else
// The exponent is stored separately, so a partial product cannot overflow if the total does not.
typedef struct {
  T high, low;
  long exponent;
} State;

INLINE State make_identity(void) { return (State){from_real(1), (T)0, 0}; }

// Scales `high` to near 1, if a product of two such values could overflow or underflow.
INLINE State normalize_product(State state) {
#if IS_COMPLEX
  const REAL largest_part = fmax(fabs(state.high.x), fabs(state.high.y));
#else
  const REAL largest_part = fabs(state.high);
#endif
  const bool is_in_range = (largest_part > 0x1p-30f && largest_part < 0x1p30f) ||
                           largest_part == 0 || !isfinite(largest_part);
  const int shift = is_in_range ? 0 : CLAMPED_EXPONENT(largest_part);
  const REAL factor = POWER_OF_TWO(-shift);
  return (State){state.high * factor, state.low * factor, state.exponent + shift};
}
INLINE State multiply_states(State a, State b) {
  const T cross = multiply_add(a.high, b.low, multiply(a.low, b.high));
  return normalize_product((State){multiply(a.high, b.high), cross + product_error(a.high, b.high),
                                   a.exponent + b.exponent});
}
INLINE State accumulate(State state, T x) {
  return multiply_states(state, normalize_product((State){x, (T)0, 0}));
}
INLINE State merge(State a, State b) {
  a = multiply_states(a, b);
  const T product = round_sum(a.high, a.low);
  return (State){product, a.low - (product - a.high), a.exponent};
}
INLINE T finalize(State state) {
  const T product = round_sum(state.high, state.low);
  return state.exponent == 0 ? product : ldexp(product, (int)clamp(state.exponent, -4000L, 4000L));
}
#endif
#endif

INLINE void store_output(__local T* tile, int index, State first, State state, T x) {
  tile[index] = finalize(state);
}
