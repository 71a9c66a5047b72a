// The int8 product on Hopper's wgmma. A work-group may be persistent, and run several jobs. One
// producer work-item has the TMA fill a ring buffer of STAGES stages in local memory, from which
// two consumer warpgroups each multiply 64 rows by 256 columns.

// NVIDIA's compiler rejects these instructions, so they pass through it as comments. See
// runtime/program/ptx_retarget.h.
#define SM_90A "//sm_90a "

#define A_BYTES (TILE_ROWS * K_STEP)
#define B_BYTES (TILE_COLS * K_STEP)
#define STAGE_BYTES (A_BYTES + B_BYTES)

// A position in the ring buffer. Each stage has two mbarriers, whose phase flips once per cycle:
// "full" when its data has arrived, and "empty" when all its consumers have finished.
typedef struct {
  uint ring, stage, phase;
} Cursor;

INLINE uint get_stage_address(Cursor cursor) { return cursor.ring + cursor.stage * STAGE_BYTES; }
INLINE uint get_full_barrier(Cursor cursor) {
  return cursor.ring + STAGES * STAGE_BYTES + cursor.stage * 16;
}
INLINE uint get_empty_barrier(Cursor cursor) { return get_full_barrier(cursor) + 8; }

INLINE Cursor advance_cursor(Cursor cursor) {
  if (++cursor.stage == STAGES) {
    cursor.stage = 0;
    cursor.phase ^= 1;
  }
  return cursor;
}

INLINE void init_barrier(uint mbarrier, uint arrivals) {
  __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(mbarrier), "r"(arrivals));
}

INLINE void wait_for_barrier(uint mbarrier, uint phase) {
  __asm__ volatile(
      "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
      "  @!done bra again; }" ::"r"(mbarrier),
      "r"(phase)
      : "memory");
}

INLINE void start_bulk_copy(uint target, __global const uint4* source, uint bytes, uint mbarrier) {
  __asm__ volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(target),
      "l"(source), "r"(bytes), "r"(mbarrier)
      : "memory");
}

INLINE void produce_job(const Job* job, Cursor* cursor) {
  for (int step = 0; step < job->steps; step++, *cursor = advance_cursor(*cursor)) {
    const uint target = get_stage_address(*cursor), full_barrier = get_full_barrier(*cursor);
    const long first = (long)step * CHUNKS_PER_BLOCK;
    wait_for_barrier(get_empty_barrier(*cursor), cursor->phase ^ 1);
    __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(full_barrier),
                     "n"(STAGE_BYTES)
                     : "memory");
    start_bulk_copy(target, job->a + first, A_BYTES, full_barrier);
    start_bulk_copy(target + A_BYTES, job->b + first, B_BYTES, full_barrier);
  }
}

// Signals that this warp has read a stage.
INLINE void release_stage(Cursor cursor) {
  __asm__ volatile(
      "{ .reg .pred first; setp.eq.u32 first, %1, 0;"
      "  @first mbarrier.arrive.shared::cta.b64 _, [%0]; }" ::"r"(get_empty_barrier(cursor)),
      "r"(LANE)
      : "memory");
}

// A matrix's address, and the strides to its next chunk and its next 8 rows, in units of 16 bytes.
INLINE ulong make_descriptor(uint address) {
  return upsample((uint)(8 * K_STEP / 16), (address & 0x3ffff) / 16 | (8 * CHUNK / 16) << 16);
}

#define ACCUMULATORS_4(e)                                                      \
  "+r"(accumulators[e]), "+r"(accumulators[e + 1]), "+r"(accumulators[e + 2]), \
      "+r"(accumulators[e + 3])
#define ACCUMULATORS_16(e) \
  ACCUMULATORS_4(e), ACCUMULATORS_4(e + 4), ACCUMULATORS_4(e + 8), ACCUMULATORS_4(e + 12)
#define ACCUMULATORS_64(e) \
  ACCUMULATORS_16(e), ACCUMULATORS_16(e + 16), ACCUMULATORS_16(e + 32), ACCUMULATORS_16(e + 48)
#define ALL_ACCUMULATORS ACCUMULATORS_64(0), ACCUMULATORS_64(64)

// Issues the MMA for 32 k indices. Unless `accumulates`, it overwrites the accumulators.
INLINE void start_mma(int* accumulators, ulong a, ulong b, int accumulates) {
  __asm__ volatile(
      SM_90A
      "{ .reg .pred keep; setp.ne.s32 keep, %130, 0;"
      "wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
      "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
      "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "
      "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, "
      "%70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, "
      "%87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, "
      "%104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, "
      "%118, %119, %120, %121, %122, %123, %124, %125, %126, %127 "
      "}, %128, %129, keep; }"
      : ALL_ACCUMULATORS
      : "l"(a), "l"(b), "r"(accumulates)
      : "memory");
}

INLINE void consume_job(const Job* job, Cursor* cursor, int* accumulators) {
  Cursor previous = *cursor;
  for (int step = 0; step < job->steps;
       step++, previous = *cursor, *cursor = advance_cursor(*cursor)) {
    const ulong a = make_descriptor(get_stage_address(*cursor) + LOCAL_ID / 128 * 64 * K_STEP);
    const ulong b = make_descriptor(get_stage_address(*cursor) + A_BYTES);
    wait_for_barrier(get_full_barrier(*cursor), cursor->phase);
    __asm__ volatile(SM_90A "wgmma.fence.sync.aligned;" ::: "memory");
    UNROLL for (int chunk = 0; chunk < CHUNKS_PER_STEP; chunk += 2) {
      start_mma(accumulators, a + 8 * chunk, b + 8 * chunk, step + chunk);
    }
    __asm__ volatile(SM_90A "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::
                         : "memory");
    if (step > 0) release_stage(previous);
  }
  __asm__ volatile(SM_90A "wgmma.wait_group.sync.aligned 0;" : ALL_ACCUMULATORS::"memory");
  release_stage(previous);
}

__kernel REQUIRE_LOCAL_SIZE(MMA_ITEMS + 32) void int8_gemm(INT8_PARAMETERS) {
  __local uint4 ring[STAGES * (STAGE_BYTES / CHUNK + 1)] __attribute__((aligned(1024)));
  const Problem problem = INT8_PROBLEM;
  Cursor cursor = {(uint)(size_t)ring, 0, 0};
  if (LOCAL_ID < STAGES) {
    const Cursor initial = {cursor.ring, LOCAL_ID, 0};
    init_barrier(get_full_barrier(initial), 1);
    init_barrier(get_empty_barrier(initial), MMA_ITEMS / 32);
    __asm__ volatile("fence.proxy.async;" ::: "memory");
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint jobs = count_jobs(&problem);
  if (LOCAL_ID < MMA_ITEMS) {
    int accumulators[4 * WORDS];
    UNROLL for (int e = 0; e < 4 * WORDS; e++) accumulators[e] = 0;
    for (uint index = get_group_id(0); index < jobs; index += get_num_groups(0)) {
      const Job job = get_job(&problem, index);
      if (job.steps == 0) continue;
      consume_job(&job, &cursor, accumulators);
      apply_epilogue(&problem, &job, accumulators);
    }
  } else if (LOCAL_ID == MMA_ITEMS) {
    for (uint index = get_group_id(0); index < jobs; index += get_num_groups(0)) {
      const Job job = get_job(&problem, index);
      produce_job(&job, &cursor);
    }
  }
}
