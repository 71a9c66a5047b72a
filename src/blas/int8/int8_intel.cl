// Intel's matrix instruction (DPAS), for int8_staged.cl. A lane holds 32 k indices of its own row
// of `a`, and its share of each of 8 rows of `b`, which is what a block read returns.

#define FRAGMENT_ROWS WARP_SIZE
#define FRAGMENT_COLS 8
#define FRAGMENT_CHUNKS 2
#define ROW_CHUNKS 2
#define SUM_COUNT 8
#define SUM_ROW LANE
#define SUM_COL 0
#define SUM_STRIDE 1
#define MULTIPLY(a, b, sums) intel_sub_group_i8_i8_matrix_mad_k32(b, a, sums)

typedef int8 Sums, AFragment;

INLINE int8 load_a(__local const uint4* rows) {
  return as_int8((uint8)(rows[2 * LANE], rows[2 * LANE + 1]));
}

#if WARP_SIZE == 8
typedef int8 BFragment;
INLINE int8 load_b(__local const uint4* rows) {
  return as_int8(intel_sub_group_block_read8((__local const uint*)rows));
}
#else
typedef short8 BFragment;
INLINE short8 load_b(__local const uint4* rows) {
  return as_short8(intel_sub_group_block_read_us8((__local const ushort*)rows));
}
#endif
