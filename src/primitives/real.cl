// Constants in the precision of REAL, so that single-precision code holds no double.
#define NUMBER_float(x) x##f
#define NUMBER_double(x) x
#define NUMBER(x) PASTE(NUMBER_, REAL)(x)

#define BY_PRECISION_float(in_float, in_double) in_float
#define BY_PRECISION_double(in_float, in_double) in_double
#define BY_PRECISION(in_float, in_double) PASTE(BY_PRECISION_, REAL)(in_float, in_double)

#define REAL_EPSILON BY_PRECISION(FLT_EPSILON, DBL_EPSILON)
#define REAL_MIN BY_PRECISION(FLT_MIN, DBL_MIN)
#define REAL_MAX BY_PRECISION(FLT_MAX, DBL_MAX)
#define REAL_INF ((REAL)INFINITY)
#define REAL_NAN ((REAL)NAN)
#define REAL_PI NUMBER(3.14159265358979323846)
#define REAL_LN2 NUMBER(0.693147180559945309417)

// For scaling by a power of two in a few instructions; ilogb() and ldexp() are slow to run and to
// compile. The exponent e of a positive x is clamped so that both 2^e and 2^-e are normal.
#define REAL_BIAS BY_PRECISION(127, 1023)
#define EXPONENT_BITS(x) (int)(BY_PRECISION(as_int(x) >> 23, as_long(x) >> 52))
#define CLAMPED_EXPONENT(x) clamp(EXPONENT_BITS(x) - REAL_BIAS, 1 - REAL_BIAS, REAL_BIAS - 1)
#define POWER_OF_TWO(e) BY_PRECISION(as_float(((e) + 127) << 23), as_double(((e) + 1023L) << 52))

// The power of two that brings a non-negative `magnitude` near 1, so that squares stay in range.
#define get_scale_factor(magnitude) POWER_OF_TWO(-CLAMPED_EXPONENT(magnitude))
