// AMD's matrix instructions, for int8_staged.cl. Their sums have one column in each lane, and the
// result's words one row, so the operands are exchanged. Any order of k gives the same sums, so a
// lane loads a whole chunk, and divides it among as many instructions as that takes.

#define FRAGMENT_ROWS 16
#define FRAGMENT_COLS 16
#define ROW_CHUNKS 1
#define SUM_ROW (LANE % 16)
#define SUM_COUNT (256 / WARP_SIZE)

#if defined(WMMA_GFX11)
// Both halves of the warp hold the same operands, and they hold alternate sums.
#define FRAGMENT_CHUNKS 1
#define SUM_COL (LANE / 16)
#define SUM_STRIDE 2
#else
#define FRAGMENT_CHUNKS (WARP_SIZE / 16)
#define SUM_COL (LANE / 16 * SUM_COUNT)
#define SUM_STRIDE 1
#endif

#if defined(WMMA_GFX11)
typedef int8 Sums;
#define MULTIPLY(a, b, sums) \
  __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, b, true, a, sums, false)
#elif defined(WMMA_GFX12)
typedef int8 Sums;
#define WMMA(a, b, sums) \
  __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(true, b, true, a, sums, false)
#define MULTIPLY(a, b, sums) WMMA((a).hi, (b).hi, WMMA((a).lo, (b).lo, sums))
#elif defined(MFMA_K32)
typedef int4 Sums;
#define MFMA(a, b, sums) \
  __builtin_amdgcn_mfma_i32_16x16x32_i8(as_long(b), as_long(a), sums, 0, 0, 0)
#define MULTIPLY(a, b, sums) MFMA((a).hi, (b).hi, MFMA((a).lo, (b).lo, sums))
#else
typedef int4 Sums;
#define MFMA(a, b, sums) __builtin_amdgcn_mfma_i32_16x16x16i8(b, a, sums, 0, 0, 0)
#define MULTIPLY(a, b, sums) FOLD_WORDS(MFMA, a, b, sums)
#endif

typedef int4 AFragment, BFragment;

INLINE int4 load_a(__local const uint4* rows) {
  return as_int4(rows[LANE / 16 % FRAGMENT_CHUNKS * TILE_ROWS + LANE % 16]);
}
INLINE int4 load_b(__local const uint4* rows) {
  return as_int4(rows[LANE / 16 % FRAGMENT_CHUNKS * TILE_COLS + LANE % 16]);
}
