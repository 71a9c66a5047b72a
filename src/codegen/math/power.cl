// R's `^`. Adding 0 turns -0 into 0, since R ignores the sign of a zero base.
#if !IS_COMPLEX
INLINE T F(power_half)(T x) { return sqrt(x) + 0; }

INLINE T F(cube)(T x) {
  const T square = x * x, naive = square * x;
  return (isfinite(naive) ? fma(square, x, fma(x, x, -square) * x) : naive) + 0;
}

// Multiplies the unevaluated sum *head + *tail by another.
INLINE void F(multiply_pair)(T* head, T* tail, T other_head, T other_tail) {
  const T product = *head * other_head;
  const T error = fma(*head, other_tail, fma(*tail, other_head, fma(*head, other_head, -product)));
  *head = product + error;
  *tail = error - (*head - product);
}

// x^n by squaring in double-word arithmetic. It is faster than pow(), and exact whenever the result
// is representable. The exponent of x is factored out, so that the tails do not underflow; where
// they still would, the result is NaN.
INLINE T F(integer_power)(T x, int n) {
  int exponent;
  T base = frexp(x, &exponent);
  if (fabs(base) < 0.7071f) {
    base *= 2;
    exponent -= 1;
  }
  const int count = abs(n);
  T head = base, tail = 0;
  for (int bit = 30 - clz(count); bit >= 0; bit--) {
    F(multiply_pair)(&head, &tail, head, tail);
    if ((count >> bit) & 1) F(multiply_pair)(&head, &tail, base, 0);
  }
  const T min_magnitude = REAL_MIN / REAL_EPSILON;
  if (!(fabs(head) > min_magnitude && fabs(head) < 1 / min_magnitude)) return REAL_NAN;
  if (n < 0) {
    const T inverse = 1 / head;
    head = fma(inverse, fma(-inverse, tail, fma(-inverse, head, (T)1)), inverse);
  }
  return ldexp(head, clamp(exponent * n, -2000, 2000));
}

// The first cases match the strength-reduced forms of constant exponents, bit for bit.
INLINE T F(power)(T x, T y) {
  if (y == 2) return x * x;
  if (y == 3) return F(cube)(x);
  if (y == 0.5f) return F(power_half)(x);
  if (x == 1 || y == 0) return 1;
  if (isnan(x) || isnan(y)) return x + y;
  if (x == 0) return y > 0 ? 0 : REAL_INF;
  const bool is_integer = isfinite(y) && y == floor(y);
  if (x < 0 && !is_integer) return REAL_NAN;
  if (is_integer && fabs(y) <= 1074 && isfinite(x)) {
    const T value = F(integer_power)(x, (int)y);
    if (!isnan(value)) return value;
  }
  return isinf(x) && y < 0 ? 0 : pow(x, y);
}

#else
INLINE T F(positive_power)(T z, int n) {
  if (n == 1) return z;
  T result = from_real(1);
  for (; n > 0; n >>= 1, z = F(times)(z, z)) {
    if (n & 1) result = F(times)(result, z);
  }
  return result;
}

// A power that overflows in float may still have a representable reciprocal.
INLINE T F(integer_power)(T z, int n) {
  const T result = F(positive_power)(z, abs(n));
  if (n > 0) return result;
  const bool overflows = IS_SINGLE && F(is_finite)(z) && !F(is_finite)(result);
  const T reciprocal = F(complex_divide)(from_real(1), overflows ? z : result);
  return overflows ? F(positive_power)(reciprocal, -n) : reciprocal;
}

INLINE T F(power)(T z, T w) {
  if (F(is_zero)(w)) return from_real(1);
  if (F(is_zero)(z)) return w.y == 0 ? from_real(FR(power)(0, w.x)) : (T)REAL_NAN;
  if (w.y == 0 && w.x == floor(w.x) && fabs(w.x) <= 65536) return F(integer_power)(z, (int)w.x);
  return F(exponential)(F(times)(w, F(logarithm)(z)));
}
#endif
