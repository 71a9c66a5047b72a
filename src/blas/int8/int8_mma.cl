// The int8 product on NVIDIA's mma.sync, for sm_75 and later. Steps pass through a ring buffer of
// STAGES stages in local memory. A warp loads the fragments for 32 k indices (one substep) while it
// multiplies the previous ones.

#define A_CHUNKS (TILE_ROWS * CHUNKS_PER_STEP)
#define B_CHUNKS (TILE_COLS * CHUNKS_PER_STEP)
#define STAGE_CHUNKS (A_CHUNKS + B_CHUNKS)
#define SUBSTEPS (K_STEP / 32)

#if COMPUTE_CAPABILITY >= 80
INLINE void copy_chunk(__local uint4* target, __global const uint4* source) {
  __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((uint)(size_t)target),
                   "l"(source));
}

INLINE void multiply_block(int* c, const uint* a, const uint* b) {
  __asm__ volatile(
      "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}
#else
// sm_75 copies through registers, and its instruction has a quarter of that size.
INLINE void copy_chunk(__local uint4* target, __global const uint4* source) { *target = *source; }

INLINE void multiply_block(int* c, const uint* a, const uint* b) {
  UNROLL for (int e = 0; e < 4; e++) {
    __asm__ volatile(
        "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+r"(c[e % 2 * 2]), "+r"(c[e % 2 * 2 + 1])
        : "r"(a[e]), "r"(b[e / 2]));
  }
}
#endif

INLINE void start_copies(__local uint4* stage, const Job* job, int step) {
  if (step < job->steps) {
    const long first = (long)step * CHUNKS_PER_BLOCK + LOCAL_ID;
    UNROLL for (int offset = 0; offset < A_CHUNKS; offset += MMA_ITEMS) {
      copy_chunk(stage + LOCAL_ID + offset, job->a + first + offset);
    }
    UNROLL for (int offset = 0; offset < B_CHUNKS; offset += MMA_ITEMS) {
      copy_chunk(stage + A_CHUNKS + LOCAL_ID + offset, job->b + first + offset);
    }
  }
  commit_copies();
}

typedef struct {
  uint a[4 * WORDS_M], b[2 * WORDS_N];
} OperandFragments;

// Loads four matrices of 8 rows by one chunk. Each work-item supplies the address of one row.
INLINE void load_matrices(uint* target, __local const uint4* row) {
  __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(target[0]), "=r"(target[1]), "=r"(target[2]), "=r"(target[3])
                   : "r"((uint)(size_t)row)
                   : "memory");
}

INLINE void load_fragments(OperandFragments* target, __local const uint4* stage, int substep) {
  __local const uint4* a = stage + CHUNK_IN_STEP(WARP_ROW + LANE % 16, LANE / 16);
  __local const uint4* b =
      stage + A_CHUNKS + CHUNK_IN_STEP(WARP_COL + LANE / 16 * 8 + LANE % 8, LANE / 8 % 2);
  UNROLL for (int i = 0; i < WARP_ROWS / 16; i++) {
    load_matrices(target->a + 4 * i, a + CHUNK_IN_STEP(16 * i, 2 * substep));
  }
  UNROLL for (int j = 0; j < WARP_COLS / 16; j++) {
    load_matrices(target->b + 4 * j, b + CHUNK_IN_STEP(16 * j, 2 * substep));
  }
}

INLINE void multiply_fragments(int* accumulators, const OperandFragments* source) {
  UNROLL for (int w = 0; w < WORDS; w++) {
    multiply_block(accumulators + 4 * w, source->a + w % WORDS_M * 4, source->b + w / WORDS_M * 2);
  }
}

__kernel REQUIRE_LOCAL_SIZE(MMA_ITEMS) void int8_gemm(INT8_PARAMETERS) {
  __local uint4 ring[STAGES * STAGE_CHUNKS] __attribute__((aligned(128)));
  const Problem problem = INT8_PROBLEM;
  const Job job = get_job(&problem, get_group_id(0));
  if (job.steps == 0) return;

  int accumulators[4 * WORDS];
  UNROLL for (int e = 0; e < 4 * WORDS; e++) accumulators[e] = 0;
  UNROLL for (int step = 0; step < STAGES - 1; step++) {
    start_copies(ring + step * STAGE_CHUNKS, &job, step);
  }
  wait_for_copies(STAGES - 2);
  barrier(CLK_LOCAL_MEM_FENCE);
  OperandFragments even, odd;
  load_fragments(&even, ring, 0);
  int read_offset = 0, write_offset = (STAGES - 1) * STAGE_CHUNKS;
  for (int step = 0; step < job.steps; step++) {
    UNROLL for (int pair = 0; pair < SUBSTEPS; pair += 2) {
      load_fragments(&odd, ring + read_offset, pair + 1);
      if (pair == 0) start_copies(ring + write_offset, &job, step + STAGES - 1);
      multiply_fragments(accumulators, &even);
      if (pair + 2 == SUBSTEPS) {
        wait_for_copies(STAGES - 2);
        barrier(CLK_LOCAL_MEM_FENCE);
        write_offset = read_offset;
        read_offset = read_offset == (STAGES - 1) * STAGE_CHUNKS ? 0 : read_offset + STAGE_CHUNKS;
      }
      load_fragments(&even, ring + read_offset, (pair + 2) % SUBSTEPS);
      multiply_fragments(accumulators, &odd);
    }
  }
  apply_epilogue(&problem, &job, accumulators);
}
