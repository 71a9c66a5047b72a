// The main loop on a GPU: a software pipeline. Operand tiles pass through a ring buffer of STAGES
// stages in local memory, then through double-buffered registers, so that every load is issued well
// before its use.
//
// The host defines A_K_MAJOR and B_K_MAJOR: 1 if the operand is contiguous along k, 0 if along m or
// n. Each copy moves COPY_WIDTH elements. DIAGONAL_FILL_MODE is the fill mode if the microkernel
// can skip the rest of a diagonal tile, and otherwise 0. The microkernel defines OperandFragments,
// which span FRAGMENT_K indices of k (one substep), and the functions on them.

#define SUBSTEPS (TILE_K / FRAGMENT_K)
#define A_ELEMENTS STAGE_ELEMENTS(TILE_ROWS, A_STAGED_K_MAJOR)
#define STAGE_SIZE (A_ELEMENTS + STAGE_ELEMENTS(TILE_COLS, B_STAGED_K_MAJOR))
#define RING_ELEMENTS (STAGES * STAGE_SIZE)  // followed by the centers, or two steps' weights
#define LOCAL_ELEMENTS \
  (RING_ELEMENTS + CENTERED * (TILE_ROWS + TILE_COLS) + (WEIGHTED ? 2 * TILE_K : 0))

#define EPILOGUE_COLS MIN_OF(ITEM_COLS, 4)
#define FOR_EACH_ROW(i, tile) UNROLL for (int i = 0; i < ITEM_ROWS; i++)
#define FOR_EACH_COL(j, tile, step) UNROLL for (int j = 0; j < ITEM_COLS; j += step)

#define COPY_COUNT(row_count) (((row_count)*TILE_K / COPY_WIDTH + LOCAL_SIZE - 1) / LOCAL_SIZE)

#define FUSED_COUNT(row_count) (((row_count)*TILE_K + LOCAL_SIZE - 1) / LOCAL_SIZE)

// Without asynchronous copies, loaded values are held in registers during the multiplication.
typedef struct {
  T a[COPY_COUNT(TILE_ROWS)], b[COPY_COUNT(TILE_COLS)];
#if FUSED_OPERANDS
  Operands fused_a[FUSED_COUNT(TILE_ROWS)], fused_b[FUSED_COUNT(TILE_COLS)];
#endif
} CopyRegisters;

typedef struct __attribute__((aligned(COPY_WIDTH * sizeof(T)))) {
  T values[COPY_WIDTH];
} CopyVector;

// The state with which a work-item centers the elements that it copied, which needs no barrier.
typedef struct {
  __local const T* centers;
  bool has_centers;  // at least one center is nonzero
  T a[COPY_COUNT(TILE_ROWS) * COPY_WIDTH],
      b[COPY_COUNT(TILE_COLS) * COPY_WIDTH];  // partial row sums
} CenteringState;

// The number of substeps over which a step's copies are issued.
#if ASYNC_COPY
#define COPY_SUBSTEPS SUBSTEPS
#else
#define COPY_SUBSTEPS 1
INLINE void start_copy(__local T* target, T* registers, __global const T* source, int count) {
  *registers = count > 0 ? *source : ZERO;
}
INLINE void finish_copy(__local T* target, const T* registers) { *target = *registers; }
#endif

#define START_ALL (-1)
#define FINISH_ALL (-2)
#define CENTER_ALL (-3)       // after arrival; adds the centered values to `registers`
#define STORE_REGISTERS (-4)  // at the addresses of the copies
#define WEIGHT_ALL (-5)       // after arrival

// Issues this work-item's copies for the substep `action`, or applies one of the actions above to
// all its copies of a step. Accesses are coalesced, and out-of-bounds elements become 0.
// `coefficients` are the centers of the rows or the weights along k.
INLINE void copy_operand_tile(const OperandTile* operand, int k_count, __local T* stage,
                              T* registers, const int action, const int row_count,
                              const int k_major, const int staged_k_major,
                              __local const T* coefficients) {
  const int width = k_major ? TILE_K : row_count, height = k_major ? row_count : TILE_K;
  const int lanes = MIN_OF(width / COPY_WIDTH, 32), segments = width / COPY_WIDTH / lanes;
  const int x = LOCAL_ID % lanes * COPY_WIDTH, y = LOCAL_ID / lanes;
  const long stride = k_major ? operand->row_stride : operand->k_stride;
  const int remaining_width = (k_major ? k_count : operand->row_count) - x;
  const int remaining_height = (k_major ? operand->row_count : k_count) - y;
  __global const T* source = operand->data + x + y * stride;
  stage += STAGE_INDEX(k_major ? y : x, k_major ? x : y, row_count, staged_k_major);
  if (LOCAL_SIZE / lanes > height && y >= height) return;

#define DX (copy % segments * lanes * COPY_WIDTH)
#define DY (copy / segments * (LOCAL_SIZE / lanes))
  // All are loaded before the first store, which the compiler must assume to alias them.
  CopyVector coefficient[COPY_COUNT(MAX_OF(TILE_ROWS, TILE_COLS))];
  UNROLL for (int copy = 0; copy < COPY_COUNT(row_count); copy++) {
    const bool k_in_bounds = k_major ? DX < remaining_width : DY < remaining_height;
    UNROLL for (int e = 0; e < COPY_WIDTH; e++) {
      if (action == CENTER_ALL) {
        coefficient[copy].values[e] =
            k_in_bounds ? coefficients[k_major ? y + DY : x + DX + e] : ZERO;
      } else if (action == WEIGHT_ALL) {
        coefficient[copy].values[e] = coefficients[k_major ? x + DX + e : y + DY];
      }
    }
  }
  UNROLL for (int copy = 0; copy < COPY_COUNT(row_count); copy++) {
    const int dx = DX, dy = DY;
    __local T* target =
        stage + STAGE_INDEX(k_major ? dy : dx, k_major ? dx : dy, row_count, staged_k_major);
    if (action == FINISH_ALL) {
      finish_copy(target, registers + copy);
    } else if (action == CENTER_ALL) {
      CopyVector vector = *(__local CopyVector*)target;
      UNROLL for (int e = 0; e < COPY_WIDTH; e++) {
        vector.values[e] -= coefficient[copy].values[e];
        registers[copy * COPY_WIDTH + e] += vector.values[e];
      }
      *(__local CopyVector*)target = vector;
    } else if (action == WEIGHT_ALL) {
      CopyVector vector = *(__local CopyVector*)target;
      UNROLL for (int e = 0; e < COPY_WIDTH; e++) vector.values[e] *= coefficient[copy].values[e];
      *(__local CopyVector*)target = vector;
    } else if (action == STORE_REGISTERS) {
      UNROLL for (int e = 0; e < COPY_WIDTH; e++) target[e] = registers[copy * COPY_WIDTH + e];
    } else if (action == START_ALL || copy * COPY_SUBSTEPS / COPY_COUNT(row_count) == action) {
      // Both expressions change with each step, so the compiler keeps no register for each copy.
      const int count = k_major ? (dx < remaining_width ? remaining_height : 0) - dy
                                : (dy < remaining_height ? remaining_width : 0) - dx;
      start_copy(target, registers + copy, source + dx, count);
    }
    if (copy % segments == segments - 1) source += LOCAL_SIZE / lanes * stride;
  }
}

#if FUSED_OPERANDS
// copy_operand_tile() for a fused operand. Its loads start a step before it is computed and staged.
INLINE void copy_fused_tile(const OperandTile* operand, int k_count, __local T* stage,
                            Operands* registers, const int action, const int row_count,
                            const int k_major, const int staged_k_major PROLOGUE_PARAMETERS) {
  const int width = k_major ? TILE_K : row_count;
  UNROLL for (int copy = 0; copy < FUSED_COUNT(row_count); copy++) {
    const int x = LOCAL_ID % width + copy * LOCAL_SIZE % width,
              y = LOCAL_ID / width + copy * LOCAL_SIZE / width;
    const int row = k_major ? y : x, k_index = k_major ? x : y;
    if (action == START_ALL || action == 0) {
      SET_OPERANDS(registers[copy],
                   fetch_operand(operand, row, k_index, k_count, k_major PROLOGUE_ARGUMENTS));
    } else if (action == FINISH_ALL &&
               (LOCAL_SIZE <= row_count * TILE_K || LOCAL_ID < row_count * TILE_K)) {
      const T value = COMPUTE(registers[copy]);
      stage[STAGE_INDEX(row, k_index, row_count, staged_k_major)] = k_index < k_count ? value : 0;
    }
  }
}
#endif

INLINE void copy_step(const Tile* remaining, __local T* stage, CopyRegisters* registers,
                      const int action PROLOGUE_PARAMETERS) {
#if A_FUSED
  copy_fused_tile(&remaining->a, remaining->k_count, stage, registers->fused_a, action, TILE_ROWS,
                  A_K_MAJOR, A_STAGED_K_MAJOR PROLOGUE_ARGUMENTS);
#else
  copy_operand_tile(&remaining->a, remaining->k_count, stage, registers->a, action, TILE_ROWS,
                    A_K_MAJOR, A_STAGED_K_MAJOR, 0);
#endif
#if B_FUSED
  copy_fused_tile(&remaining->b, remaining->k_count, stage + A_ELEMENTS, registers->fused_b, action,
                  TILE_COLS, B_K_MAJOR, B_STAGED_K_MAJOR PROLOGUE_ARGUMENTS);
#else
  copy_operand_tile(&remaining->b, remaining->k_count, stage + A_ELEMENTS, registers->b, action,
                    TILE_COLS, B_K_MAJOR, B_STAGED_K_MAJOR, 0);
#endif
}

INLINE void finish_step(Tile* remaining, __local T* stage,
                        CopyRegisters* registers PROLOGUE_PARAMETERS) {
  copy_step(remaining, stage, registers, FINISH_ALL PROLOGUE_ARGUMENTS);
  commit_copies();
  remaining->a.data += TILE_K * (A_K_MAJOR ? 1 : remaining->a.k_stride);
  remaining->b.data += TILE_K * (B_K_MAJOR ? 1 : remaining->b.k_stride);
  remaining->a.first_k += TILE_K;
  remaining->b.first_k += TILE_K;
  remaining->k_count -= TILE_K;
}

// Centers this work-item's copies in `stage`, which is `steps_behind` steps before `remaining`.
INLINE void center_step(const Tile* remaining, int steps_behind, __local T* stage,
                        CenteringState* centering, const bool sums_rows) {
  const int k_count = remaining->k_count + steps_behind * TILE_K;
  if (CENTERED && (sums_rows || centering->has_centers)) {
    copy_operand_tile(&remaining->a, k_count, stage, centering->a, CENTER_ALL, TILE_ROWS, A_K_MAJOR,
                      A_STAGED_K_MAJOR, centering->centers);
  }
  if (CENTERED && centering->has_centers) {
    copy_operand_tile(&remaining->b, k_count, stage + A_ELEMENTS, centering->b, CENTER_ALL,
                      TILE_COLS, B_K_MAJOR, B_STAGED_K_MAJOR, centering->centers + TILE_ROWS);
  }
}

// Weights are prefetched one step ahead, through a register and two slots of local memory.
typedef struct {
  __local T* slots;
  int slot;  // the next to be written
  __global const T* next_weights;
  int remaining_count;
  T prefetched;
} WeightPipeline;

INLINE void prefetch_weights(WeightPipeline* weight_pipeline) {
  const int local_id = LOCAL_ID;
  weight_pipeline->prefetched = local_id < MIN_OF(weight_pipeline->remaining_count, TILE_K)
                                    ? weight_pipeline->next_weights[local_id]
                                    : ZERO;
  weight_pipeline->next_weights += TILE_K;
  weight_pipeline->remaining_count -= TILE_K;
}

INLINE void advance_weights(WeightPipeline* weight_pipeline) {
  if (LOCAL_ID < TILE_K)
    weight_pipeline->slots[weight_pipeline->slot + LOCAL_ID] = weight_pipeline->prefetched;
  weight_pipeline->slot ^= TILE_K;
  prefetch_weights(weight_pipeline);
}

INLINE void weight_step(const Tile* remaining, __local T* stage, __local const T* weights) {
  if (A_WEIGHTED) {
    copy_operand_tile(&remaining->a, 0, stage, 0, WEIGHT_ALL, TILE_ROWS, A_K_MAJOR,
                      A_STAGED_K_MAJOR, weights);
  }
  if (B_WEIGHTED) {
    copy_operand_tile(&remaining->b, 0, stage + A_ELEMENTS, 0, WEIGHT_ALL, TILE_COLS, B_K_MAJOR,
                      B_STAGED_K_MAJOR, weights);
  }
}

// In a work-group that occupies a whole compute unit, half of the work-items apply the prologue one
// substep early, while the others multiply.
#define HAS_EARLY_PROLOGUE \
  (ASYNC_COPY && STAGES > 2 && SUBSTEPS > 1 && LOCAL_SIZE >= 256 && LOCAL_ID < LOCAL_SIZE / 2)

// Copies the tile's centers to local memory, and returns whether any is nonzero.
INLINE bool stage_centers(const Tile* tile, __local T* centers) {
  for (int row = LOCAL_ID; row < TILE_ROWS + TILE_COLS; row += LOCAL_SIZE) {
    const OperandTile operand = row < TILE_ROWS ? tile->a : tile->b;
    const int operand_row = row < TILE_ROWS ? row : row - TILE_ROWS;
    centers[row] = operand_row < operand.row_count ? operand.centers[operand_row] : ZERO;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  bool any_nonzero = false;
#pragma unroll 8
  for (int row = 0; row < TILE_ROWS + TILE_COLS; row++) any_nonzero |= !is_zero(centers[row]);
  return any_nonzero;
}

// Reduces the work-items' partial sums to one for each row, at the start of `ring`.
INLINE void store_row_sums(const Tile* tile, __local T* ring, CenteringState* centering) {
  __local T* partial_sums = ring + STAGE_SIZE;
  barrier(CLK_LOCAL_MEM_FENCE);
  copy_operand_tile(&tile->a, 0, partial_sums, centering->a, STORE_REGISTERS, TILE_ROWS, A_K_MAJOR,
                    A_STAGED_K_MAJOR, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int row = LOCAL_ID; row < TILE_ROWS; row += LOCAL_SIZE) {
    T row_sum = ZERO;
    for (int k_index = 0; k_index < TILE_K; k_index++) {
      row_sum += partial_sums[STAGE_INDEX(row, k_index, TILE_ROWS, A_STAGED_K_MAJOR)];
    }
    ring[row] = row_sum;
  }
}

// The microkernel may skip the blocks of the tile outside the triangle `diagonal_fill_mode`.
INLINE void run_main_loop(Tile remaining, __local T* ring, Accumulators* accumulators,
                          const int diagonal_fill_mode, const bool sums_rows PROLOGUE_PARAMETERS) {
  CopyRegisters registers;
  OperandFragments fragments[2];
  CenteringState centering = {ring + RING_ELEMENTS,
                              CENTERED && stage_centers(&remaining, ring + RING_ELEMENTS)};
  WeightPipeline weight_pipeline = {ring + RING_ELEMENTS, 0, remaining.weights,
                                    remaining.k_count + (STAGES - 1) * TILE_K};
  if (WEIGHTED) {
    prefetch_weights(&weight_pipeline);
    advance_weights(&weight_pipeline);
    advance_weights(&weight_pipeline);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  wait_for_copies(STAGES - 2);
  center_step(&remaining, STAGES - 1, ring, &centering, sums_rows);
  weight_step(&remaining, ring, weight_pipeline.slots);
  barrier(CLK_LOCAL_MEM_FENCE);
  load_fragments(fragments, ring, ring + A_ELEMENTS, 0, remaining.conjugate_b);
  int read_offset = 0, write_offset = (STAGES - 1) * STAGE_SIZE;
#ifndef IS_MESA_COMPILER  // Mesa 25.0 aborts the process on a do loop with this pragma.
#pragma unroll 1
#endif
  do {
    UNROLL for (int substep = 0; substep < SUBSTEPS; substep++) {
      if (substep < COPY_SUBSTEPS)
        copy_step(&remaining, ring + write_offset, &registers, substep PROLOGUE_ARGUMENTS);
      const int next_offset =
          read_offset == (STAGES - 1) * STAGE_SIZE ? 0 : read_offset + STAGE_SIZE;
      __local const T* weights = weight_pipeline.slots + (weight_pipeline.slot ^ TILE_K);
      if ((CENTERED || WEIGHTED) && substep == SUBSTEPS - 2 && HAS_EARLY_PROLOGUE) {
        wait_for_copies(MAX_OF(STAGES - 3, 0));
        center_step(&remaining, STAGES - 2, ring + next_offset, &centering, sums_rows);
        weight_step(&remaining, ring + next_offset, weights);
      }
      // The barrier comes while a fragment is still in registers, so work follows it immediately.
      if (substep == SUBSTEPS - 1) {
        finish_step(&remaining, ring + write_offset, &registers PROLOGUE_ARGUMENTS);
        wait_for_copies(STAGES - 2);
        if (!HAS_EARLY_PROLOGUE) {
          center_step(&remaining, STAGES - 1, ring + next_offset, &centering, sums_rows);
          weight_step(&remaining, ring + next_offset, weights);
        }
        if (WEIGHTED) advance_weights(&weight_pipeline);
        barrier(CLK_LOCAL_MEM_FENCE);
        write_offset = read_offset;
        read_offset = next_offset;
      }
      load_fragments(fragments + (substep + 1) % 2, ring + read_offset,
                     ring + read_offset + A_ELEMENTS, (substep + 1) % SUBSTEPS * FRAGMENT_K,
                     remaining.conjugate_b);
      multiply_fragments(accumulators, fragments + substep % 2, diagonal_fill_mode);
    }
  } while (remaining.k_count > (1 - STAGES) * TILE_K);
  wait_for_copies(0);
  if (sums_rows) store_row_sums(&remaining, ring, &centering);
}

INLINE void accumulate_tile(const Tile* tile, __local T* ring,
                            Accumulators* accumulators PROLOGUE_PARAMETERS) {
  Tile remaining = *tile;
  _Pragma("unroll 1") for (int stage = 0; stage < STAGES - 1; stage++) {
    CopyRegisters registers;
    copy_step(&remaining, ring + stage * STAGE_SIZE, &registers, START_ALL PROLOGUE_ARGUMENTS);
    finish_step(&remaining, ring + stage * STAGE_SIZE, &registers PROLOGUE_ARGUMENTS);
  }
  clear_accumulators(accumulators);
  if ((DIAGONAL_FILL_MODE != 0 || CENTERED) && has_diagonal(tile)) {
    run_main_loop(remaining, ring, accumulators, DIAGONAL_FILL_MODE, CENTERED PROLOGUE_ARGUMENTS);
  } else {
    run_main_loop(remaining, ring, accumulators, 0, false PROLOGUE_ARGUMENTS);
  }
}
