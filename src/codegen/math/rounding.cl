// round() and signif() to decimal places.
#if !IS_COMPLEX
#define MAX_DECIMALS BY_PRECISION(38, 308)

INLINE T F(unscale)(T x, T scale, T extra_scale) {
  return extra_scale == 1 ? x / scale : x / scale / extra_scale;
}

// Rounds to `decimals` places by scaling. 10^decimals is split where it would overflow.
INLINE T F(round_by_scaling)(T x, int decimals) {
  const T scale = F(exp10_integer)(min((int)abs(decimals), MAX_DECIMALS));
  const T extra_scale = F(exp10_integer)(decimals - MAX_DECIMALS);
  const T scaled = decimals > 0 ? x * scale * extra_scale : x / scale;
  T integer = rint(scaled);
#if IS_SINGLE
  if (fabs(scaled) >= 2 / REAL_EPSILON) return x;
  // Scaling a float often creates a tie that does not occur in R's double precision.
  const T rounding_error = decimals > 0 ? fma(x, scale, -scaled) : fma(-scaled, scale, x);
  const T excess = scaled - integer;
  if (fabs(excess) == 0.5f && extra_scale == 1 && SIGNS_DIFFER(excess, -rounding_error))
    integer += 2 * excess;
#endif
  if (decimals > 0) return F(unscale)(integer, scale, extra_scale);
  return isinf(integer * scale) ? trunc(scaled) * scale : integer * scale;
}

// R 4's rule: of the two candidates on either side of |x|, select the nearer, or the even one on a
// tie. `integer` has the digits of the lower one.
INLINE T F(select_nearer)(T x, T integer, T below, T above) {
  const T down = fabs(x) - below, up = above - fabs(x);
  return copysign(down < up || (down == up && integer == 2 * floor(integer / 2)) ? below : above,
                  x);
}

INLINE T F(round_decimal)(T x, T digits) {
#if !IS_SINGLE
  // The usual case divides by a product and one correction, which rounds as a division does
  // (Brisebarre, Muller and Raina, 2004). What depends on `digits` alone comes before any branch,
  // so that a work-item's elements share it.
  const int small_digits = convert_int_sat(digits) & 15;
  const T exact_scale = (small_digits & 1 ? 1e1 : 1) * (small_digits & 2 ? 1e2 : 1) *
                        (small_digits & 4 ? 1e4 : 1) * (small_digits & 8 ? 1e8 : 1);
  const T inverse = 1 / exact_scale, shifted = fabs(x) * exact_scale;
  if ((small_digits == digits) & (small_digits > 0) & (shifted < 1e14)) {
    const T low = floor(shifted), high = ceil(shifted);
    return F(select_nearer)(
        x, low, fma(fma(-(low * inverse), exact_scale, low), inverse, low * inverse),
        fma(fma(-(high * inverse), exact_scale, high), inverse, high * inverse));
  }
#endif
  if (isnan(x) || isnan(digits)) return x + digits;
  if (isinf(x) || x == 0 || digits > MAX_DECIMALS + 15) return x;
  if (digits < -MAX_DECIMALS) return 0;
  if (digits == 0) return rint(x);
  const int decimals = (int)floor(digits + 0.5f);
#if IS_SINGLE
  return F(round_by_scaling)(x, decimals);
#else
  const T abs_value = fabs(x);
  if (decimals + (ilogb(abs_value) + 0.5) * 0.301029995663981195 > DBL_DIG) return x;
  const T power = F(exp10_integer)(min((int)abs(decimals), MAX_DECIMALS));
  const T scale = decimals < 0 ? 1 / power : power,
          extra_scale = F(exp10_integer)(decimals - MAX_DECIMALS);
  const T scaled = abs_value * scale * extra_scale, integer = floor(scaled);
  return F(select_nearer)(x, integer, F(unscale)(integer, scale, extra_scale),
                          F(unscale)(ceil(scaled), scale, extra_scale));
#endif
}

// The decimal places that leave `digits` significant ones in a number of magnitude `abs_value`.
INLINE T F(get_significant_decimals)(T abs_value, T digits) {
  T exponent = floor(F(decimal_logarithm)(abs_value));
#if IS_SINGLE
  // A float's logarithm rounds to an integer for many numbers below a power of 10.
  const T power = F(exp10_integer)((int)fabs(exponent));
  if (exponent < 0 ? fma(abs_value, power, -1) < 0 : abs_value < power) exponent -= 1;
#endif
  return fmax(round(digits), 1) - 1 - exponent;
}

INLINE T F(round_significant)(T x, T digits) {
  if (isnan(x) || isnan(digits)) return x + digits;
  if (isinf(x) || x == 0 || digits >= 22.5f) return x;
  return F(round_by_scaling)(x, (int)F(get_significant_decimals)(fabs(x), digits));
}

#else
INLINE T F(round_decimal)(T z, T digits) {
  return (T)(FR(round_decimal)(z.x, digits.x), FR(round_decimal)(z.y, digits.x));
}

// Both parts keep the places of the larger.
INLINE T F(round_significant)(T z, T digits) {
  const REAL abs_value = fmax(isfinite(z.x) ? fabs(z.x) : 0, isfinite(z.y) ? fabs(z.y) : 0);
  if (abs_value == 0) return z;
  if (isnan(digits.x)) return (T)digits.x;
  if (isinf(digits.x)) return digits.x > 0 ? z : (T)0;
  return F(round_decimal)(z, from_real(FR(get_significant_decimals)(abs_value, digits.x)));
}
#endif
