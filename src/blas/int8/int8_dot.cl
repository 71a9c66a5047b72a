// Dot products of four bytes, for int8_staged.cl. No lane reads another's registers, so a warp is
// any 8 x 8 work-items, whatever the hardware's.

#define FRAGMENT_ROWS 8
#define FRAGMENT_COLS 8
#define FRAGMENT_CHUNKS 1
#define ROW_CHUNKS 1
#define SUM_COUNT 1
#define SUM_ROW (LANE % 8)
#define SUM_COL (LANE / 8)
#define SUM_STRIDE 0
#define MULTIPLY(a, b, sums) FOLD_WORDS(add_dot_product, a, b, sums)

typedef int Sums;
typedef int4 AFragment, BFragment;

INLINE int add_dot_product(int a, int b, int sum) {
#if defined(SUDOT4)
  return __builtin_amdgcn_sudot4(true, a, true, b, sum, false);
#elif defined(SDOT4)
  return __builtin_amdgcn_sdot4(a, b, sum, false);
#elif defined(DP4A)
  __asm__("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
#elif defined(__opencl_c_integer_dot_product_input_4x8bit)
  return sum + dot(as_char4(a), as_char4(b));
#else
  // Intel's compiler declares dot() only for OpenCL C 3.0, but recognizes this pattern.
  const char4 x = as_char4(a), y = as_char4(b);
  return sum + x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w;
#endif
}

INLINE int4 load_a(__local const uint4* rows) { return as_int4(rows[SUM_ROW]); }
INLINE int4 load_b(__local const uint4* rows) { return as_int4(rows[SUM_COL]); }
