// Type-generic arithmetic. The host defines:
//   T            the element type: int, long, float, double, float2 or double2
//   REAL         the type of a complex number's parts; otherwise T
//   IS_FLOATING  1 for real and complex types
//   IS_COMPLEX, IS_SINGLE

#define from_real PASTE(from_real_, T)
#define real_part PASTE(real_part_, T)
#define conjugate PASTE(conjugate_, T)
#define magnitude PASTE(magnitude_, T)
#define squared_magnitude PASTE(squared_magnitude_, T)
#define is_missing PASTE(is_missing_, T)
#define multiply PASTE(multiply_, T)
#define multiply_add PASTE(multiply_add_, T)
#define divide PASTE(divide_, T)

#if IS_COMPLEX
INLINE T from_real(REAL x) { return (T)(x, (REAL)0); }
INLINE REAL real_part(T z) { return z.x; }
INLINE T conjugate(T z) { return (T)(z.x, -z.y); }
INLINE REAL magnitude(T z) { return hypot(z.x, z.y); }
INLINE REAL squared_magnitude(T z) { return z.x * z.x + z.y * z.y; }
INLINE bool is_missing(T z) { return isnan(z.x) || isnan(z.y); }
INLINE T multiply(T a, T b) { return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
INLINE T multiply_add(T a, T b, T c) {
  return (T)(fma(-a.y, b.y, fma(a.x, b.x, c.x)), fma(a.y, b.x, fma(a.x, b.y, c.y)));
}
// Smith's method, which does not overflow where the quotient is in range.
INLINE T divide(T a, T b) {
  if (fabs(b.x) < fabs(b.y)) {
    a = (T)(a.y, -a.x);
    b = (T)(b.y, -b.x);
  }
  const REAL ratio = b.y / b.x;
  return (T)(a.x + a.y * ratio, a.y - a.x * ratio) / (b.x + b.y * ratio);
}
#else
INLINE T from_real(REAL x) { return x; }
INLINE REAL real_part(T x) { return x; }
INLINE T conjugate(T x) { return x; }
INLINE REAL squared_magnitude(T x) { return x * x; }
INLINE T multiply(T a, T b) { return a * b; }
#if IS_FLOATING
INLINE REAL magnitude(T x) { return fabs(x); }
INLINE bool is_missing(T x) { return isnan(x); }
INLINE T multiply_add(T a, T b, T c) { return fma(a, b, c); }
INLINE T divide(T a, T b) { return a / b; }
#else
INLINE bool is_missing(T x) { return x == NA; }
#endif
#endif
