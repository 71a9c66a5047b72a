// R's distances between two rows, a column at a time. METRIC is one of Metric in stats/distance.h.
//   accumulate(sum, count, a, b, p)  adds a column; `count` excludes skipped columns
//   merge(a, b, p)                   merges the states of two ranges of columns
//   finalize(sum, count, cols, p, squared)
// With ALL_FINITE no column can be missing, and most metrics need no count.
#define EUCLIDEAN 0
#define MAXIMUM 1
#define MANHATTAN 2
#define CANBERRA 3
#define BINARY 4
#define MINKOWSKI 5

#define HAS_COUNT (!ALL_FINITE || METRIC == CANBERRA || METRIC == BINARY)

// Powers of moderate differences leave the range of a float. So in single precision the differences
// are divided by the largest one, which is stored with the count.
#define IS_RELATIVE (METRIC == MINKOWSKI && IS_SINGLE)

// The Canberra metric skips a column whose magnitudes sum to at most the smallest normal double.
#if IS_SINGLE
#define NEGLIGIBLE 0
#else
#define NEGLIGIBLE DBL_MIN
#endif

#if IS_RELATIVE
typedef struct {
  int used;
  T largest;
} Count;
#define ZERO_COUNT ((Count){0, 0})
#elif METRIC == BINARY
typedef long Count;
#define ZERO_COUNT 0
#else
typedef int Count;
#define ZERO_COUNT 0
#endif

// The state of one pair over a range of columns.
typedef struct {
  T sum;
  Count count;
} PartialState;

#if IS_RELATIVE
INLINE PartialState merge(PartialState a, PartialState b, T p) {
  const bool has_new_max = b.count.largest > a.count.largest;
  const T high = has_new_max ? b.count.largest : a.count.largest;
  const T low = has_new_max ? a.count.largest : b.count.largest;
  const T weight = pow(low == high ? 1 : low / high, p);
  const T sum = has_new_max ? fma(a.sum, weight, b.sum) : fma(b.sum, weight, a.sum);
  return (PartialState){sum, {a.count.used + b.count.used, high}};
}
INLINE void accumulate(T* sum, Count* count, T a, T b, T p) {
  const T difference = fabs(a - b);
  if (!ALL_FINITE && isnan(difference)) return;
  const PartialState next =
      merge((PartialState){*sum, *count}, (PartialState){1, {1, difference}}, p);
  *sum = next.sum;
  *count = next.count;
}
INLINE T finalize(T sum, Count count, long cols, T p, int squared) {
  if (count.used == 0) return NA;
  return count.largest == 0 ? 0 : count.largest * pow(sum / ((T)count.used / cols), 1 / p);
}

#else
INLINE T combine(T a, T b) { return METRIC == MAXIMUM ? (b > a ? b : a) : a + b; }
INLINE PartialState merge(PartialState a, PartialState b, T p) {
  return (PartialState){combine(a.sum, b.sum), a.count + b.count};
}

#if METRIC == BINARY
// `sum` counts the columns in which exactly one value is non-zero. The low half of `count` counts
// those in which either is, and its high half those in which both are finite.
INLINE void accumulate(T* sum, Count* count, T a, T b, T p) {
  const bool used = ALL_FINITE || (isfinite(a) && isfinite(b));
  *sum += used && (a != 0) != (b != 0) ? 1 : 0;
  *count += used ? (1L << 32) + (a != 0 || b != 0) : 0;
}
INLINE T finalize(T sum, Count count, long cols, T p, int squared) {
  return count == 0 ? NA : (int)count == 0 ? 0 : sum / (int)count;
}

#else
INLINE void accumulate(T* sum, Count* count, T a, T b, T p) {
  if (METRIC == CANBERRA && IS_SINGLE && isinf(fabs(a) + fabs(b))) a /= 2, b /= 2;
  const T difference = a - b;
#if METRIC == CANBERRA
  const T denominator = fabs(a) + fabs(b);
  const bool used = denominator > NEGLIGIBLE && !isnan(difference);
  const T next = *sum + (isinf(difference) ? 1 : fabs(difference) / denominator);
#else
  const bool used = ALL_FINITE || !isnan(difference);
#if METRIC == EUCLIDEAN
  const T next = fma(difference, difference, *sum);
#elif METRIC == MINKOWSKI
  const T next = *sum + pow(fabs(difference), p);
#else
  const T next = combine(*sum, fabs(difference));
#endif
#endif
  *sum = used ? next : *sum;
  if (HAS_COUNT) *count += used;
}
INLINE T finalize(T sum, Count count, long cols, T p, int squared) {
  if (HAS_COUNT && count == 0) return NA;
  if (HAS_COUNT && METRIC != MAXIMUM && count != cols) sum /= (T)count / cols;
#if METRIC == MINKOWSKI
  return pow(sum, 1 / p);
#else
  return METRIC == EUCLIDEAN && !squared ? sqrt(sum) : sum;
#endif
}
#endif
#endif
