// The GPU microkernel in portable OpenCL C. A work-item's rows and columns come in contiguous
// groups of 16 bytes, each of which is one vector load from local memory.

#define FRAGMENT_K 1
#define A_STAGED_K_MAJOR 0
#define B_STAGED_K_MAJOR 0
#define VECTOR_ROWS MIN_OF(ITEM_ROWS, 16 / (int)sizeof(T))
#define VECTOR_COLS MIN_OF(ITEM_COLS, 16 / (int)sizeof(T))
#define FIRST_ROW (LOCAL_ID % LOCAL_SIZE_M * VECTOR_ROWS)
#define FIRST_COL (LOCAL_ID / LOCAL_SIZE_M * VECTOR_COLS)
#define ROW_STEP(i) ((i) / VECTOR_ROWS * VECTOR_ROWS * LOCAL_SIZE_M + (i) % VECTOR_ROWS)
#define COL_STEP(j) ((j) / VECTOR_COLS * VECTOR_COLS * LOCAL_SIZE_N + (j) % VECTOR_COLS)

typedef struct {
  T values[ITEM_COLS][ITEM_ROWS];
} Accumulators;

typedef struct {
  T a[ITEM_ROWS], b[ITEM_COLS];
} OperandFragments;

INLINE T get_accumulator(const Accumulators* accumulators, int i, int j) {
  return accumulators->values[j][i];
}

INLINE void clear_accumulators(Accumulators* accumulators) {
  UNROLL for (int j = 0; j < ITEM_COLS; j++) {
    UNROLL for (int i = 0; i < ITEM_ROWS; i++) accumulators->values[j][i] = ZERO;
  }
}

INLINE void load_vector(T* target, __local const T* source, const int count) {
#if IS_SINGLE
  if (count * sizeof(T) == sizeof(float4)) {
    const float4 vector = *(__local const float4*)source;
#if IS_COMPLEX
    target[0] = vector.lo, target[1] = vector.hi;
#else
    target[0] = vector.x, target[1] = vector.y, target[2] = vector.z, target[3] = vector.w;
#endif
    return;
  }
#elif !IS_COMPLEX
  if (count == 2) {
    const double2 vector = *(__local const double2*)source;
    target[0] = vector.x, target[1] = vector.y;
    return;
  }
#endif
  UNROLL for (int i = 0; i < count; i++) target[i] = source[i];
}

INLINE void load_fragments(OperandFragments* target, __local const T* a, __local const T* b,
                           int k_index, int conjugate_b) {
  UNROLL for (int i = 0; i < ITEM_ROWS; i += VECTOR_ROWS) {
    load_vector(target->a + i, a + FIRST_ROW + STAGE_INDEX(ROW_STEP(i), k_index, TILE_ROWS, 0),
                VECTOR_ROWS);
  }
  UNROLL for (int j = 0; j < ITEM_COLS; j += VECTOR_COLS) {
    load_vector(target->b + j, b + FIRST_COL + STAGE_INDEX(COL_STEP(j), k_index, TILE_COLS, 0),
                VECTOR_COLS);
  }
  UNROLL for (int j = 0; j < ITEM_COLS; j++) target->b[j] = conjugate_if(conjugate_b, target->b[j]);
}

INLINE void multiply_fragments(Accumulators* accumulators, const OperandFragments* source,
                               const int diagonal_fill_mode) {
  UNROLL for (int j = 0; j < ITEM_COLS; j++) {
    UNROLL for (int i = 0; i < ITEM_ROWS; i++) {
      accumulators->values[j][i] =
          multiply_add(source->a[i], source->b[j], accumulators->values[j][i]);
#ifdef __AMDGCN__
      // LLVM would otherwise sink a step's arithmetic below its branches, and spill the fragments.
      __asm__ volatile("" : "+v"(accumulators->values[j][i]));
#endif
    }
  }
}
