// Exponentials, logarithms and the complex square root.
#if !IS_COMPLEX
#if IS_CPU
// A CPU's math library is scalar, which prevents vectorization of the surrounding loop. These have
// no branches or calls, and are accurate to 1 ulp.
#define REAL_BITS BY_PRECISION(uint, ulong)
#define AS_BITS BY_PRECISION(as_uint, as_ulong)
#define FRACTION_BITS BY_PRECISION(23, 52)

// log(2) in two parts. The first is short, so that its product with any exponent is exact.
#define LN2_HEAD BY_PRECISION(0x1.62e4p-1f, 0x1.62e42fefp-1)
#define LN2_TAIL BY_PRECISION(1.42860682030941723e-6f, 7.44061711001239671613e-11)

// Adding this rounds to an integer, which is left in the low bits.
#define ROUNDING_SHIFT (NUMBER(1.5) / REAL_EPSILON)

INLINE T F(exp2_integer)(T integer) {
  return PASTE(as_, T)(AS_BITS(integer + (ROUNDING_SHIFT + REAL_BIAS)) << FRACTION_BITS);
}

// 2^n exp(r), with |r| <= log(2) / 2 and a Taylor series. Evaluating the terms in pairs halves the
// dependency chain.
INLINE T F(exponential)(T x) {
  const T limit = BY_PRECISION(110, 750);
  const T bounded = x > limit ? limit : x < -limit ? -limit : x;
  const T n = (bounded * (1 / REAL_LN2) + ROUNDING_SHIFT) - ROUNDING_SHIFT;
  const T head = bounded - n * LN2_HEAD, tail = n * LN2_TAIL, r = head - tail;
  const T square = r * r;
  T factorial = BY_PRECISION(5040, 6227020800), series = 0;
  UNROLL for (int k = BY_PRECISION(7, 13); k > 1; k -= 2) {
    const T pair = r * (1 / factorial) + k / factorial;
    series = k == BY_PRECISION(7, 13) ? pair : series * square + pair;
    factorial /= k * (k - 1);
  }
  // Two factors reach the subnormal numbers and the largest ones.
  const T half_n = (n / 2 + ROUNDING_SHIFT) - ROUNDING_SHIFT;
  const T value = (1 + (head + (square * series - tail))) * F(exp2_integer)(half_n) *
                  F(exp2_integer)(n - half_n);
  return x != x ? x : value;
}

// n log(2) + log(1 + f), with 1 + f between sqrt(1/2) and sqrt(2). The second term is 2 atanh(s)
// for s = f / (2 + f), summed so that f, which is exact, comes last.
INLINE T F(logarithm)(T x) {
  const bool subnormal = x < REAL_MIN;
  const REAL_BITS bits = AS_BITS(subnormal ? x / REAL_EPSILON : x);
  const REAL_BITS one = AS_BITS((T)1);
  const REAL_BITS biased = (bits + (one - AS_BITS(NUMBER(0.7071067811865476)))) >> FRACTION_BITS;
  const T n = PASTE(as_, T)(AS_BITS(ROUNDING_SHIFT) + biased) - (ROUNDING_SHIFT + REAL_BIAS) -
              (subnormal ? (T)FRACTION_BITS : 0);
  const T f = PASTE(as_, T)(bits - (biased << FRACTION_BITS) + one) - 1;
  const T s = f / (2 + f), half_square = f * f / 2;
  T series = 0;
  UNROLL for (int k = BY_PRECISION(9, 21); k > 1; k -= 2) series = (series + (T)2 / k) * (s * s);
  const T value = n * LN2_HEAD + (f - (half_square - (s * (half_square + series) + n * LN2_TAIL)));
  const T special_value = x == 0 ? -REAL_INF : x < 0 ? REAL_NAN : x;
  return x > 0 && x < REAL_INF ? value : special_value;
}
#else
INLINE T F(exponential)(T x) { return exp(x); }
INLINE T F(logarithm)(T x) { return log(x); }
#endif

// Some libraries overflow in an intermediate result.
INLINE T F(logarithm_1p)(T x) {
  return x > REAL_MAX * REAL_EPSILON * REAL_EPSILON ? log(x) : log1p(x);
}

// 10^n for n >= 0. It is exact where it can be, and elsewhere rounds as R's does in round().
INLINE T F(exp10_integer)(int n) {
  T result = 1;
  for (T square = 10; n > 0; n >>= 1, square *= square) result *= n & 1 ? square : 1;
  return result;
}

// OpenCL does not guarantee exact results at powers of the base, and floor(log10(x)) needs them.
INLINE T F(binary_logarithm)(T x) {
  int exponent;
  return frexp(x, &exponent) == 0.5f ? exponent - 1 : log2(x);
}

INLINE T F(decimal_logarithm)(T x) {
  const T value = log10(x), integer = rint(value);
  if (!(fabs(value - integer) < 4 * REAL_EPSILON * fabs(integer))) return value;
  const T power = F(exp10_integer)((int)fabs(integer));
  return x == (integer < 0 ? 1 / power : power) ? integer : value;
}

INLINE T F(logarithm_base)(T x, T base) {
  if (base == 2) return F(binary_logarithm)(x);
  if (base == 10) return F(decimal_logarithm)(x);
  return F(logarithm)(x) / F(logarithm)(base);
}

// Beyond this exp(x) overflows, though a small multiple of it need not.
#define LARGE_EXPONENT BY_PRECISION(88, 709)

INLINE T F(scaled_exponential)(T x, T factor) {
  if (factor == 0) return factor;
  if (!(x > LARGE_EXPONENT)) return F(exponential)(x) * factor;
  const T half_power = F(exponential)(x / 2);
  return half_power * factor * half_power;
}

// x^2 + y^2 - 1, without cancellation near the unit circle.
INLINE T F(norm_minus_one)(T x, T y) {
  const T large = fmax(fabs(x), fabs(y)), small = fmin(fabs(x), fabs(y));
  const T first = large * large, second = small * small;
  const T rounding_error = fma(large, large, -first) + fma(small, small, -second);
  return (first < 0.5f ? (first - 0.5f) + (second - 0.5f) : (first - 1) + second) + rounding_error;
}

#else
INLINE T F(exponential)(T z) {
  if (isinf(z.x) && !isfinite(z.y)) return z.x < 0 ? (T)0 : (T)(z.x, REAL_NAN);
  return (T)(FR(scaled_exponential)(z.x, cos(z.y)), FR(scaled_exponential)(z.x, sin(z.y)));
}

// An even power of 2 by which to multiply z, so that its modulus is a normal number.
INLINE int F(get_scaling_exponent)(T z) {
  const REAL largest = fmax(fabs(z.x), fabs(z.y));
  return largest > REAL_MAX / 4 ? -2 : largest < 4 * REAL_MIN ? 60 : 0;
}

INLINE REAL F(log_modulus)(T z) {
  const int shift = F(get_scaling_exponent)(z);
  const REAL modulus = magnitude(z * ldexp((REAL)1, shift));
  if (modulus > 0.7f && modulus < 1.4f) return log1p(FR(norm_minus_one)(z.x, z.y)) / 2;
  return FR(logarithm)(modulus) - shift * REAL_LN2;
}

INLINE T F(logarithm)(T z) { return (T)(F(log_modulus)(z), atan2(z.y, z.x)); }
INLINE T F(logarithm_base)(T z, T base) {
  return F(complex_divide)(F(logarithm)(z), F(logarithm)(base));
}

// The larger part comes from a sum with no cancellation, and the other from 2 Re Im = y.
INLINE T F(square_root)(T z) {
  if (isinf(z.y)) return (T)(REAL_INF, z.y);
  if (F(is_zero)(z)) return (T)((REAL)0, z.y);
  const int shift = F(get_scaling_exponent)(z);
  const T scaled = z * ldexp((REAL)1, shift);
  const REAL large = sqrt((fabs(scaled.x) + magnitude(scaled)) / 2) * ldexp((REAL)1, -shift / 2);
  const REAL small = fabs(z.y) / (2 * large);
  return z.x >= 0 ? (T)(large, copysign(small, z.y)) : (T)(small, copysign(large, z.y));
}
#endif
