// The CPU microkernel and main loop. One work-item computes the whole tile. It packs each step of
// the operands into micro-panels, and multiplies a pair of them at a time in vector registers of
// VECTOR_WIDTH reals. Loops stop at the operands' edges, so one tile shape suits every size.

#define Vector PASTE(REAL, VECTOR_WIDTH)
#define COMPONENTS (1 + IS_COMPLEX)

// A block's accumulators and operands fill 16 registers.
#define BLOCK_VECTORS 2
#define BLOCK_ROWS (BLOCK_VECTORS * VECTOR_WIDTH / COMPONENTS)
#define BLOCK_REALS 6
#define BLOCK_COLS (BLOCK_REALS / COMPONENTS)

#define LOCAL_ELEMENTS ((TILE_ROWS + TILE_COLS) * TILE_K)
#define FIRST_ROW 0
#define FIRST_COL 0
#define ROW_STEP(i) (i)
#define COL_STEP(j) (j)
#define EPILOGUE_COLS 1
#define FOR_EACH_ROW(i, tile) for (int i = 0; i < (tile)->a.row_count; i++)
#define FOR_EACH_COL(j, tile, step) for (int j = 0; j < (tile)->b.row_count; j += step)
#define FOR_EACH_VECTOR(v, j, cols) \
  UNROLL for (int j = 0; j < cols; j++) UNROLL for (int v = 0; v < BLOCK_VECTORS; v++)

typedef struct {
  T values[TILE_COLS][TILE_ROWS] __attribute__((aligned(64)));
} Accumulators;

INLINE T get_accumulator(const Accumulators* accumulators, int i, int j) {
  return accumulators->values[j][i];
}

// Packs `k_count` columns of an operand into micro-panels of `width` rows, reading in memory order.
INLINE void pack_operand(const OperandTile* operand, int k_start, int k_count, const int width,
                         __local T* restrict target) {
  __global const T* restrict source = operand->data + k_start * operand->k_stride;
  const long row_stride = operand->row_stride, k_stride = operand->k_stride;
  const int row_count = operand->row_count,
            contiguous_rows = row_stride == 1 ? row_count / width * width : 0;
  for (int k_index = 0; k_index < k_count; k_index++) {
    for (int row = 0; row < contiguous_rows; row += width) {
      T values[MAX_OF(BLOCK_ROWS, BLOCK_COLS)];
      UNROLL for (int i = 0; i < width; i++) values[i] = source[k_index * k_stride + row + i];
      UNROLL for (int i = 0; i < width; i++) target[row * k_count + k_index * width + i] =
          values[i];
    }
  }
  for (int row = contiguous_rows; row < row_count; row += width) {
    for (int k_index = 0; k_index < k_count; k_index++) {
      UNROLL for (int i = 0; i < width; i++) {
        target[row * k_count + k_index * width + i] =
            source[k_index * k_stride + MIN_OF(row + i, row_count - 1) * row_stride];
      }
    }
  }
}

#if FUSED_OPERANDS
INLINE void pack_fused_operand(const OperandTile* operand, int k_start, int k_count,
                               const int width, const int k_major,
                               __local T* restrict target PROLOGUE_PARAMETERS) {
  for (int row = 0; row < operand->row_count; row += width) {
    for (int k_index = 0; k_index < k_count; k_index++) {
      for (int i = 0; i < width; i++) {
        const Operands operands =
            fetch_operand(operand, row + i, k_start + k_index, INT_MAX, k_major PROLOGUE_ARGUMENTS);
        target[row * k_count + k_index * width + i] = COMPUTE(operands);
      }
    }
  }
}
#endif

// Subtracts the centers from a packed operand, and adds the centered rows to `row_sums`.
INLINE void center_operand(const OperandTile* operand, int k_count, const int width,
                           __local T* packed, T* row_sums) {
  for (int row = 0; row < operand->row_count; row += width) {
    T centers[MAX_OF(BLOCK_ROWS, BLOCK_COLS)], partial[MAX_OF(BLOCK_ROWS, BLOCK_COLS)];
    UNROLL for (int i = 0; i < width; i++) {
      centers[i] = operand->centers[MIN_OF(row + i, operand->row_count - 1)];
      partial[i] = ZERO;
    }
    for (int k_index = 0; k_index < k_count; k_index++, packed += width) {
      UNROLL for (int i = 0; i < width; i++) partial[i] += packed[i] -= centers[i];
    }
    if (row_sums) UNROLL for (int i = 0; i < width; i++) row_sums[row + i] += partial[i];
  }
}

INLINE void weight_operand(int row_count, int k_count, const int width, __global const T* weights,
                           __local T* packed) {
  for (int row = 0; row < row_count; row += width) {
    for (int k_index = 0; k_index < k_count; k_index++, packed += width) {
      const T weight = weights[k_index];
      UNROLL for (int i = 0; i < width; i++) packed[i] *= weight;
    }
  }
}

// The real and imaginary parts of `b` are accumulated as two real columns, and combined at the end.
INLINE void multiply_block(__local const T* a, __local const T* b, int k_count, int conjugate_b,
                           bool is_first, T* accumulators) {
  Vector block[BLOCK_REALS][BLOCK_VECTORS];
  FOR_EACH_VECTOR(v, j, BLOCK_REALS) block[j][v] = 0;
  _Pragma("unroll 2") for (int k_index = 0; k_index < k_count;
                           k_index++, a += BLOCK_ROWS, b += BLOCK_COLS) {
    FOR_EACH_VECTOR(v, j, BLOCK_REALS) {
      const Vector factor = ((__local const REAL*)b)[j];
      block[j][v] = fma(((__local const Vector*)a)[v], factor, block[j][v]);
    }
  }
  FOR_EACH_VECTOR(v, j, BLOCK_COLS) {
    Vector value = block[j * COMPONENTS][v];
#if IS_COMPLEX
    const Vector imaginary_product = conjugate_b ? -block[2 * j + 1][v] : block[2 * j + 1][v];
    value.even -= imaginary_product.odd;
    value.odd += imaginary_product.even;
#endif
    Vector* sum = (Vector*)(accumulators + j * TILE_ROWS) + v;
    *sum = is_first ? value : *sum + value;
  }
}

INLINE void accumulate_tile(const Tile* tile, __local T* a,
                            Accumulators* accumulators PROLOGUE_PARAMETERS) {
  __local T* b = a + TILE_ROWS * TILE_K;
  T row_sums[CENTERED ? TILE_ROWS : 1] = {0};
  for (int k_start = 0; k_start < tile->k_count; k_start += TILE_K) {
    const int k_count = MIN_OF(tile->k_count - k_start, TILE_K);
#if A_FUSED
    pack_fused_operand(&tile->a, k_start, k_count, BLOCK_ROWS, A_K_MAJOR, a PROLOGUE_ARGUMENTS);
#else
    pack_operand(&tile->a, k_start, k_count, BLOCK_ROWS, a);
#endif
#if B_FUSED
    pack_fused_operand(&tile->b, k_start, k_count, BLOCK_COLS, B_K_MAJOR, b PROLOGUE_ARGUMENTS);
#else
    pack_operand(&tile->b, k_start, k_count, BLOCK_COLS, b);
#endif
    if (A_WEIGHTED)
      weight_operand(tile->a.row_count, k_count, BLOCK_ROWS, tile->weights + k_start, a);
    if (B_WEIGHTED)
      weight_operand(tile->b.row_count, k_count, BLOCK_COLS, tile->weights + k_start, b);
    if (CENTERED) {
      center_operand(&tile->a, k_count, BLOCK_ROWS, a, row_sums);
      center_operand(&tile->b, k_count, BLOCK_COLS, b, 0);
    }
    for (int j = 0; j < tile->b.row_count; j += BLOCK_COLS) {
      for (int i = 0; i < tile->a.row_count; i += BLOCK_ROWS) {
        if (!overlaps_output(tile, i, j, BLOCK_ROWS, BLOCK_COLS)) continue;
        multiply_block(a + i * k_count, b + j * k_count, k_count, tile->conjugate_b, k_start == 0,
                       &accumulators->values[j][i]);
      }
    }
  }
  for (int row = 0; CENTERED && row < tile->a.row_count; row++) a[row] = row_sums[row];
}
