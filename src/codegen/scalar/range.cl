// The lengths of seq_len(n) and from:to, or a negative number where R raises an error. A length
// above MAX_ITERATION_COUNT is clamped to just above it, which exceeds every iteration budget.
#define MAX_ITERATION_COUNT 1000000000

#if IS_FLOATING
INLINE int F(seq_length)(T n) {
  return !(n >= 0 && isfinite(n))   ? -1
         : n >= MAX_ITERATION_COUNT ? MAX_ITERATION_COUNT + 1
                                    : (int)n;
}

// An integer loop variable that could overflow makes the range invalid.
INLINE int F(range_length)(T from, T to, bool is_integer) {
  if (is_integer && fabs(from) > MAX_ITERATION_COUNT && fabs(to) >= 0x1p31f) return -1;
  const int steps = F(seq_length)(fabs(to - from) + FLT_EPSILON);
  return steps < 0 ? -1 : steps + 1;
}
#else
INLINE int F(seq_length)(T n) { return n; }

INLINE int F(range_length)(T from, T to, bool is_integer) {
  return from == NA || to == NA ? -1 : (int)min(abs_diff(from, to), (uint)MAX_ITERATION_COUNT) + 1;
}
#endif
