// GEMM's inline PTX, for NVIDIA's sm_80 and later: the asynchronous copy from global to
// local memory, and the microkernel for the double-precision tensor cores.

#if COPY_WIDTH > 1
#define CACHE "cg"  // bypasses the L1 cache, which only 16-byte copies may do
#else
#define CACHE "ca"
#endif

// Copies COPY_WIDTH elements if `count` is positive, and otherwise writes zeros.
INLINE void start_copy(__local T* target, T* registers, __global const T* source, int count) {
  __asm__ volatile(
      "{ .reg .pred beyond; setp.le.s32 beyond, %3, 0;"
      "  cp.async." CACHE ".shared.global [%0], [%1], %2, beyond; }" ::"r"((uint)(size_t)target),
      "l"(source), "n"(COPY_WIDTH * sizeof(T)), "r"(count));
}
INLINE void finish_copy(__local T* target, const T* registers) {}

#if TENSOR_CORE_ARCH
// A warp is 8 x 4 work-items, and one instruction accumulates a 16 x 8 by 8 x 8 product.
//
// Floats are widened as they are loaded. That is faster than float FMA and rounds less, and it
// needs no check for Inf or extreme values, as a split into TF32 components would.
//
// A complex product is the real one   | re |   | a.re  -a.im | | b.re |
//                                     | im | = | a.im   a.re | | b.im |
//
// The warps' blocks interleave, so that a tile on the diagonal has the same blocks to skip in each
// warp.

// Where a large TILE_K causes register pressure, instructions have k = 4 instead of 8.
#define K_HALVES (!IS_COMPLEX && TILE_K >= 32 && (IS_SINGLE || COPY_WIDTH == 1) ? 1 : 2)
#define A_STAGED_K_MAJOR A_K_MAJOR
#define B_STAGED_K_MAJOR B_K_MAJOR
#define FRAGMENT_K (IS_COMPLEX ? 4 : 4 * K_HALVES)
#define ROWS_PER_BLOCK (IS_COMPLEX ? 1 : 2)
#define BLOCKS_M (ITEM_ROWS / ROWS_PER_BLOCK)
#define BLOCKS_N (ITEM_COLS / 2)
#define FOR_EACH_BLOCK(i, j) \
  UNROLL for (int i = 0; i < BLOCKS_M; i++) UNROLL for (int j = 0; j < BLOCKS_N; j++)

// With one block, ptxas 13.0 lets a step's first instruction start before the previous one ends.
#if BLOCKS_M * BLOCKS_N < 2
#error "A warp needs two blocks or more."
#endif

#define LANE_M (LOCAL_ID % 32 / 4)
#define LANE_N (LOCAL_ID % 4)
#define WARP_M (LOCAL_ID / 32 % (LOCAL_SIZE_M / 8))
#define WARP_N (LOCAL_ID / 32 / (LOCAL_SIZE_M / 8))
#define FIRST_ROW (WARP_M * 8 + LANE_M)
#define FIRST_COL (WARP_N * 8 + LANE_N * 2)
#define ROW_STEP(i) ((i)*LOCAL_SIZE_M)
#define COL_STEP(j) ((j) / 2 * 2 * LOCAL_SIZE_N + (j) % 2)

typedef struct {
  double values[BLOCKS_M][BLOCKS_N][4];
} Accumulators;

typedef struct {
  double a[BLOCKS_M][4], b[BLOCKS_N][2];
} OperandFragments;

INLINE T get_accumulator(const Accumulators* accumulators, int i, int j) {
  const double* block = accumulators->values[i / ROWS_PER_BLOCK][j / 2];
#if IS_COMPLEX
  return (T)((REAL)block[j % 2], (REAL)block[2 + j % 2]);
#else
  return block[i % 2 * 2 + j % 2];
#endif
}

INLINE void clear_accumulators(Accumulators* accumulators) {
  FOR_EACH_BLOCK(i, j) UNROLL for (int e = 0; e < 4; e++) accumulators->values[i][j][e] = 0;
}

// Flips the sign bit, since arithmetic would queue behind the MMA instructions.
INLINE double negate_if(int condition, double x) {
  return as_double(as_ulong(x) ^ (ulong)condition << 63);
}

INLINE void load_fragments(OperandFragments* target, __local const T* a, __local const T* b,
                           int k_index, int conjugate_b) {
  a += STAGE_INDEX(FIRST_ROW, LANE_N, TILE_ROWS, A_K_MAJOR);
  b += STAGE_INDEX(WARP_N * 8 + LANE_M, LANE_N, TILE_COLS, B_K_MAJOR);
#define A_AT(i, k_offset) a[STAGE_INDEX(ROW_STEP(i), k_index + (k_offset), TILE_ROWS, A_K_MAJOR)]
#define B_AT(j, k_offset) \
  b[STAGE_INDEX(COL_STEP(2 * (j)), k_index + (k_offset), TILE_COLS, B_K_MAJOR)]
  UNROLL for (int j = 0; j < BLOCKS_N; j++) {
#if IS_COMPLEX
    const T z = B_AT(j, 0);
    target->b[j][0] = z.x;
    target->b[j][1] = z.y;
#else
    UNROLL for (int e = 0; e < K_HALVES; e++) target->b[j][e] = B_AT(j, 4 * e);
#endif
  }
  UNROLL for (int i = 0; i < BLOCKS_M; i++) {
#if IS_COMPLEX
    const T z = A_AT(i, 0);
    target->a[i][0] = z.x;
    target->a[i][1] = z.y;
    target->a[i][2] = negate_if(!conjugate_b, z.y);
    target->a[i][3] = negate_if(conjugate_b, z.x);
#else
    UNROLL for (int e = 0; e < 2 * K_HALVES; e++) target->a[i][e] = A_AT(2 * i + e % 2, e / 2 * 4);
#endif
  }
}

INLINE void multiply_block(double* c, const double* a, const double* b) {
#if TENSOR_CORE_ARCH >= 90 && K_HALVES == 1
  __asm__ volatile(
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"
      " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a[0]), "d"(a[1]), "d"(b[0]));
#elif TENSOR_CORE_ARCH >= 90
  __asm__ volatile(
      "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
  // The instruction of sm_80 has a quarter of that size.
  UNROLL for (int e = 0; e < 2 * K_HALVES; e++) {
    __asm__ volatile(
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(c[e % 2 * 2]), "+d"(c[e % 2 * 2 + 1])
        : "d"(a[e]), "d"(b[e / 2]));
  }
#endif
}

// The skipped blocks must be known at compile time: an MMA instruction that is predicated off takes
// its full time.
INLINE void multiply_fragments(Accumulators* accumulators, const OperandFragments* source,
                               const int diagonal_fill_mode) {
  const int rows = ROWS_PER_BLOCK * LOCAL_SIZE_M, cols = 2 * LOCAL_SIZE_N;
  FOR_EACH_BLOCK(i, j) {
    if (overlaps_fill_mode(diagonal_fill_mode, i * rows - j * cols, rows, cols)) {
      multiply_block(accumulators->values[i][j], source->a[i], source->b[j]);
    }
  }
}
#endif
