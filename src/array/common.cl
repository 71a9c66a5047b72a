// Macros for every kernel.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// a * b + c rounds twice unless a kernel asks for fma, so fused results are bitwise identical.
#pragma OPENCL FP_CONTRACT OFF

#define UNROLL _Pragma("unroll")
#define INLINE static inline __attribute__((always_inline))
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

// R represents NA as the minimum integer, or as a NaN with the payload 1954.
#define NA_char CHAR_MIN
#define NA_int INT_MIN
#define NA_long LONG_MIN
#define NA_float as_float(0x7fc007a2)
#define NA_double as_double(0x7ff80000000007a2L)
#define NA_float2 ((float2)(NA_float))
#define NA_double2 ((double2)(NA_double))
#define NA PASTE(NA_, T)
#define IS_NA_char(x) ((x) == NA_char)
#define IS_NA_int(x) ((x) == NA_int)
#define IS_NA_long(x) ((x) == NA_long)
#define IS_NA_float(x) (isnan(x) && (as_int(x) & 0x3fffff) == 1954)
#define IS_NA_double(x) (isnan(x) && (int)as_long(x) == 1954)
#define IS_NA(x) PASTE(IS_NA_, REAL)(x)

// The parameters that a MatrixRef fills, and its element (i, j).
#define MATRIX_OF(type, x) \
  __global type *x, long x##_offset, long x##_row_stride, long x##_col_stride
#define MATRIX(x) MATRIX_OF(T, x)
#define AT(x, i, j) x[x##_offset + (long)(i)*x##_row_stride + (long)(j)*x##_col_stride]

// A program may include a file once per type. Its functions are then named F(name), which adds T
// to the name; FR(name) is the same function for REAL.
#define F(name) PASTE(name##_, T)
#define FR(name) PASTE(name##_, REAL)
