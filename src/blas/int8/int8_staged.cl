// The int8 product on the instructions of int8_amd.cl, int8_intel.cl and int8_dot.cl. Steps pass
// through registers into two stages of local memory. One of those files provides:
//
//   FRAGMENT_ROWS, FRAGMENT_COLS  the part of the tile that a warp multiplies at once
//   FRAGMENT_CHUNKS               its extent along k
//   ROW_CHUNKS                    how many chunks of a row are adjacent in local memory
//   load_a(), load_b()            a lane's part of the fragment at an address
//   MULTIPLY(a, b, sums)          returns the new Sums, which are SUM_COUNT ints
//   SUM_ROW, SUM_COL, SUM_STRIDE  sum e is the fragment's (SUM_ROW, SUM_COL + e * SUM_STRIDE)
//
// A word of the result has 2 x 2 elements, which no instruction leaves in one lane. So the rows and
// columns are permuted on their way to local memory, such that each word comes from the same sum of
// 2 x 2 adjacent fragments.

#define A_CHUNKS (TILE_ROWS * CHUNKS_PER_STEP)
#define B_CHUNKS (TILE_COLS * CHUNKS_PER_STEP)
#define FRAGMENTS_M (WARP_ROWS / FRAGMENT_ROWS)
#define FRAGMENTS_N (WARP_COLS / FRAGMENT_COLS)

// The tile's row or column at an index of the stage.
INLINE uint get_tile_row(uint index) {
  return index / (2 * FRAGMENT_ROWS) * (2 * FRAGMENT_ROWS) + PAIRED_ROW(index % FRAGMENT_ROWS) +
         index / FRAGMENT_ROWS % 2 * 8;
}
INLINE uint get_tile_col(uint index) {
  return index / (2 * FRAGMENT_COLS) * (2 * FRAGMENT_COLS) + index % FRAGMENT_COLS * 2 +
         index / FRAGMENT_COLS % 2;
}

// The chunk of a step in global memory that belongs at `index` of an operand's stage.
INLINE uint get_source_chunk(uint index, const bool is_a) {
  const uint row_count = is_a ? TILE_ROWS : TILE_COLS, row = index / ROW_CHUNKS % row_count;
  return CHUNK_IN_STEP(is_a ? get_tile_row(row) : get_tile_col(row),
                       index / (ROW_CHUNKS * row_count) * ROW_CHUNKS + index % ROW_CHUNKS);
}

#define A_COPIES (A_CHUNKS / MMA_ITEMS)
#define COPY_COUNT ((A_CHUNKS + B_CHUNKS) / MMA_ITEMS)

// All sizes are powers of two, so the offsets of a work-item's copies are constants.
INLINE void fetch_step(uint4* registers, const Job* job, int step) {
  __global const uint4* a = job->a + (long)step * CHUNKS_PER_BLOCK + get_source_chunk(LOCAL_ID, 1);
  __global const uint4* b = job->b + (long)step * CHUNKS_PER_BLOCK + get_source_chunk(LOCAL_ID, 0);
  UNROLL for (int copy = 0; copy < COPY_COUNT; copy++) {
    registers[copy] = copy < A_COPIES ? a[get_source_chunk(copy * MMA_ITEMS, 1)]
                                      : b[get_source_chunk((copy - A_COPIES) * MMA_ITEMS, 0)];
  }
}

typedef union {
  Sums vector;
  int values[SUM_COUNT];
} SumValues;

__kernel REQUIRE_LOCAL_SIZE(MMA_ITEMS) void int8_gemm(INT8_PARAMETERS) {
  __local uint4 stages[2][A_CHUNKS + B_CHUNKS] __attribute__((aligned(128)));
  const Problem problem = INT8_PROBLEM;
  const Job job = get_job(&problem, get_group_id(0));
  if (job.steps == 0) return;

  Sums sums[FRAGMENTS_N][FRAGMENTS_M];
  UNROLL for (int j = 0; j < FRAGMENTS_N; j++) {
    UNROLL for (int i = 0; i < FRAGMENTS_M; i++) sums[j][i] = 0;
  }
  uint4 registers[COPY_COUNT];
  fetch_step(registers, &job, 0);
  for (int step = 0; step < job.steps; step++) {
    __local uint4* stage = stages[step % 2];
    UNROLL for (int copy = 0; copy < COPY_COUNT; copy++) {
      stage[LOCAL_ID + copy * MMA_ITEMS] = registers[copy];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    fetch_step(registers, &job, min(step + 1, job.steps - 1));
    // Unrolled, this loop would hoist more fragments than the registers hold.
#pragma unroll 1
    for (int chunk = 0; chunk < CHUNKS_PER_STEP; chunk += FRAGMENT_CHUNKS) {
      __local const uint4* a_rows = stage + chunk * TILE_ROWS + WARP_ROW * ROW_CHUNKS;
      __local const uint4* b_rows = stage + A_CHUNKS + chunk * TILE_COLS + WARP_COL * ROW_CHUNKS;
      BFragment b_fragments[FRAGMENTS_N];
      UNROLL for (int j = 0; j < FRAGMENTS_N; j++) {
        b_fragments[j] = load_b(b_rows + j * FRAGMENT_COLS * ROW_CHUNKS);
      }
      UNROLL for (int i = 0; i < FRAGMENTS_M; i++) {
        const AFragment a_fragment = load_a(a_rows + i * FRAGMENT_ROWS * ROW_CHUNKS);
        UNROLL for (int j = 0; j < FRAGMENTS_N; j++) {
          sums[j][i] = MULTIPLY(a_fragment, b_fragments[j], sums[j][i]);
        }
      }
    }
  }

  int accumulators[4 * WORDS];
  UNROLL for (int w = 0; w < WORDS; w++) {
    UNROLL for (int byte = 0; byte < 4; byte++) {
      const SumValues source = {sums[2 * PAIR_N(w) + byte % 2][2 * PAIR_M(w) + byte / 2]};
      accumulators[4 * w + byte] = source.values[w % SUM_COUNT];
    }
  }
  apply_epilogue(&problem, &job, accumulators);
}
