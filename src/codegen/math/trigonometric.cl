// Circular and hyperbolic functions, and their inverses.
#if !IS_COMPLEX
// Some libraries fail on large arguments, so these reduce them exactly or use asymptotic forms.
// Near a zero or pole, R's value is determined by the rounding of pi * x, so doubles round it too.
INLINE T F(sin_pi)(T x) {
  const T reduced = x - 2 * rint(x / 2);
  if (fabs(reduced) == 0.5f) return 2 * reduced;
  return reduced == rint(reduced) ? 0 : BY_PRECISION(sinpi(reduced), sin(REAL_PI * reduced));
}

INLINE T F(cos_pi)(T x) {
  const T reduced = fabs(x) - 2 * floor(fabs(x) / 2);
  if (2 * reduced == rint(2 * reduced)) return 2 * fabs(reduced - 1) - 1;
  return BY_PRECISION(cospi(reduced), cos(REAL_PI * reduced));
}

INLINE T F(tan_pi)(T x) {
  const T reduced = x - rint(x);
  if (fabs(reduced) == 0.5f) return REAL_NAN;
  if (fabs(reduced) == 0.25f) return 4 * reduced;
  return BY_PRECISION(sinpi(reduced) / cospi(reduced), tan(REAL_PI * reduced));
}

// factor * cosh(x) and factor * sinh(x). A factor of 0 stays 0 whatever x is.
INLINE T F(scaled_cosh)(T x, T factor) {
  if (fabs(x) > LARGE_EXPONENT || factor == 0) return F(scaled_exponential)(fabs(x), factor / 2);
  return cosh(x) * factor;
}

INLINE T F(scaled_sinh)(T x, T factor) {
  if (fabs(x) > LARGE_EXPONENT || factor == 0) {
    return F(scaled_exponential)(fabs(x), factor / 2) * copysign((T)1, x);
  }
  return sinh(x) * factor;
}

INLINE T F(arc_sinh)(T x) {
  return fabs(x) > 1 / REAL_EPSILON ? copysign(F(logarithm)(fabs(x)) + REAL_LN2, x) : asinh(x);
}

INLINE T F(arc_cosh)(T x) {
  if (x < 1) return REAL_NAN;
  return x > 1 / REAL_EPSILON ? F(logarithm)(x) + REAL_LN2 : acosh(x);
}

#else
// The formulas for tanh and the inverses are from W. Kahan, "Branch cuts for complex elementary
// functions" (1987).
#define IMAGINARY_UNIT ((T)((REAL)0, (REAL)1))
INLINE T F(times_i)(T z) { return (T)(-z.y, z.x); }
INLINE T F(times_minus_i)(T z) { return (T)(z.y, -z.x); }
INLINE bool F(is_huge)(T z) { return fmax(fabs(z.x), fabs(z.y)) > 1 / REAL_EPSILON; }

INLINE T F(hyperbolic_sine)(T z) {
  if (!isfinite(z.y) && (z.x == 0 || isinf(z.x))) return (T)(fabs(z.x), REAL_NAN);
  return (T)(FR(scaled_sinh)(z.x, cos(z.y)), FR(scaled_cosh)(z.x, sin(z.y)));
}

INLINE T F(hyperbolic_cosine)(T z) {
  if (!isfinite(z.y) && z.x == 0) return from_real(REAL_NAN);
  if (!isfinite(z.y) && isinf(z.x)) return (T)(REAL_INF, REAL_NAN);
  return (T)(FR(scaled_cosh)(z.x, cos(z.y)), FR(scaled_sinh)(z.x, sin(z.y)));
}

INLINE T F(hyperbolic_tangent)(T z) {
  const REAL real_sign = copysign((REAL)1, z.x);
  if (isinf(z.x)) return from_real(real_sign);
  if (!isfinite(z.y)) return (T)(z.x == 0 ? z.x : REAL_NAN, REAL_NAN);
  if (z.y == 0) return (T)(tanh(z.x), z.y);
  const REAL t = tan(z.y), secant_squared = 1 + t * t;
  if (fabs(z.x) > BY_PRECISION(10, 20)) {
    return (T)(real_sign, 4 * t / secant_squared * FR(exponential)(-2 * fabs(z.x)));
  }
  const REAL s = sinh(z.x);
  return (T)(secant_squared * sqrt(1 + s * s) * s, t) / (1 + secant_squared * s * s);
}

INLINE T F(sine)(T z) { return F(times_minus_i)(F(hyperbolic_sine)(F(times_i)(z))); }
INLINE T F(cosine)(T z) { return F(hyperbolic_cosine)(F(times_i)(z)); }
INLINE T F(tangent)(T z) { return F(times_minus_i)(F(hyperbolic_tangent)(F(times_i)(z))); }

// factor * i, as C multiplies a real number by a complex one: an infinite factor makes a NaN.
INLINE T F(from_imaginary)(REAL factor) { return (T)(isfinite(factor) ? 0 : REAL_NAN, factor); }

// asin(x) for a real |x| > 1, with the cancellation and overflow of R's formula.
INLINE T F(arc_sine_on_cut)(REAL x) {
  const REAL left = fabs(x + 1) / 2, right = fabs(x - 1) / 2, mean = left + right;
  const REAL imaginary = copysign(FR(logarithm)(mean + sqrt(mean * mean - 1)), -x);
  return from_real(asin(left - right)) + F(from_imaginary)(imaginary);
}

// asin(z) or acos(z). On their branch cuts R ignores the sign of zero: it continues from below on
// the right, and from above on the left.
INLINE T F(asin_acos)(T z, bool is_asin) {
  if (z.y == 0 && fabs(z.x) > 1) {
    z.y = copysign((REAL)0, -z.x);
    if (BY_PRECISION(false, true)) {
      const T value = F(arc_sine_on_cut)(z.x);
      return is_asin ? value : from_real(REAL_PI / 2) - value;
    }
  }
  REAL angle, imaginary;
  if (F(is_huge)(z)) {
    angle = is_asin ? atan2(z.x, fabs(z.y)) : atan2(fabs(z.y), z.x);
    imaginary = copysign(F(log_modulus)(z) + REAL_LN2, z.y);
  } else {
    const T u = F(square_root)((T)(1 - z.x, -z.y)), v = F(square_root)((T)(1 + z.x, z.y));
    angle = is_asin ? atan2(z.x, u.x * v.x - u.y * v.y) : 2 * atan2(u.x, v.x);
    imaginary = asinh(u.x * v.y - u.y * v.x);
  }
  if (z.x == 0) angle = is_asin ? z.x : REAL_PI / 2;
  return (T)(angle, is_asin ? imaginary : -imaginary);
}

// The inverse tangent whose branch cuts follow the sign of zero.
INLINE T F(signed_arc_tangent)(T z) {
  const REAL y = fabs(z.y);
  if (F(is_huge)(z)) {
    const REAL modulus = magnitude(z);
    return (T)(isnan(z.x) || (isnan(y) && !isinf(z.x)) ? REAL_NAN : copysign(REAL_PI / 2, z.x),
               copysign(isinf(modulus) ? 0 : y / modulus / modulus, z.y));
  }
  const REAL pole_distance = hypot(z.x, 1 - y);
  const REAL imaginary = pole_distance < REAL_EPSILON
                             ? (REAL_LN2 - FR(logarithm)(pole_distance)) / 2
                             : log1p(4 * y / (pole_distance * pole_distance)) / 4;
  const REAL one_minus_norm = isnan(y) ? y : 0 - FR(norm_minus_one)(z.x, y);
  return (T)(atan2(2 * z.x, one_minus_norm) / 2, copysign(y == 0 ? 0 : imaginary, z.y));
}

INLINE T F(arc_tangent)(T z) {
  if (z.x == 0 && fabs(z.y) > 1) {
    z.x = copysign((REAL)0, z.y);
    // R's formula for the branch cut squares z.y.
    if (BY_PRECISION(false, isinf(z.y * z.y))) return F(from_imaginary)(REAL_NAN);
  }
  return F(signed_arc_tangent)(z);
}

// R defines these by the circular functions, so its acosh() can have a negative real part.
INLINE T F(arc_sinh)(T z) {
  return F(complex_divide)(F(asin_acos)(F(times)(z, IMAGINARY_UNIT), true), IMAGINARY_UNIT);
}
INLINE T F(arc_cosh)(T z) { return F(times)(F(asin_acos)(z, false), IMAGINARY_UNIT); }
INLINE T F(arc_tanh)(T z) {
  return F(times)(-IMAGINARY_UNIT, F(arc_tangent)(F(times)(IMAGINARY_UNIT, z)));
}

INLINE T F(complex_atan2)(T y, T x) {
  if (F(is_zero)(x)) {
    if (F(is_zero)(y)) return NA;
    return from_real(isnan(y.x) ? y.x : y.x >= 0 ? REAL_PI / 2 : -REAL_PI / 2);
  }
  T angle = F(signed_arc_tangent)(F(complex_divide)(y, x));
  if (x.x < 0) angle.x += REAL_PI;
  if (angle.x > REAL_PI) angle.x -= 2 * REAL_PI;
  return angle;
}
#endif
