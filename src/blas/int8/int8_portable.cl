// The int8 product in portable OpenCL C. Work-items read their chunks directly from global memory,
// whose layout keeps one step of a tile together in the cache.

INLINE int dot_chunks(uint4 a, uint4 b) {
  const int16 products = convert_int16(as_char16(a)) * convert_int16(as_char16(b));
  const int8 halves = products.lo + products.hi;
  const int4 quarters = halves.lo + halves.hi;
  return quarters.x + quarters.y + quarters.z + quarters.w;
}

__kernel REQUIRE_LOCAL_SIZE(MMA_ITEMS) void int8_gemm(INT8_PARAMETERS) {
  const Problem problem = INT8_PROBLEM;
  const Job job = get_job(&problem, get_group_id(0));
  if (job.steps == 0) return;

  int accumulators[4 * WORDS];
  UNROLL for (int e = 0; e < 4 * WORDS; e++) accumulators[e] = 0;
  for (int chunk = 0; chunk < job.steps * CHUNKS_PER_STEP; chunk++) {
    __global const uint4* rows = job.a + get_chunk_offset(WARP_ROW + WORD_ROW(LANE), chunk, 0);
    __global const uint4* cols = job.b + get_chunk_offset(WARP_COL + WORD_COL(LANE), chunk, 0);
    UNROLL for (int e = 0; e < 4 * WORDS; e++) {
      const int row = e / 4 % WORDS_M * 16 + BYTE_ROW(e % 4);
      const int col = e / 4 / WORDS_M * 8 + BYTE_COL(e % 4);
      accumulators[e] += dot_chunks(rows[CHUNK_IN_STEP(row, 0)], cols[CHUNK_IN_STEP(col, 0)]);
    }
  }
  apply_epilogue(&problem, &job, accumulators);
}
