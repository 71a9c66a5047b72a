// The filter on the half-precision tensor cores of NVIDIA's sm_80 and later. A warp scores 64
// queries against GROUP_COLS references. See neighbor_candidates.cl.
//
// The operands are stored as the instruction reads them, so no local memory is needed. A fragment
// is 16 points by a step of 16 columns. Lane 4 g + t holds the columns from 4 t to 4 t + 3 of point
// g in .xy, and those of point g + 8 in .zw. The steps of 16 points are adjacent.
//
// If RESIDENT_STEPS is not 0, there are so many steps, and the queries stay in registers.
#define ROW_BLOCKS 4
#define COL_BLOCKS (RESIDENT_STEPS ? 1 : 4)
#define FOR_EACH_BLOCK(i, j) \
  UNROLL for (int j = 0; j < COL_BLOCKS; j++) UNROLL for (int i = 0; i < ROW_BLOCKS; i++)

// A lane has 8 scores of each 16 x 16 block. These are their offsets from its first row and column.
#define SCORE_ROW(e) ((e) / 2 % 2 * 8)
#define SCORE_COL(e) ((e) / 4 * 8 + (e) % 2)

INLINE void multiply_half_block(float* c, uint4 a, uint2 b) {
  __asm__ volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a.x), "r"(a.z), "r"(a.y), "r"(a.w), "r"(b.x), "r"(b.y));
}

INLINE void multiply_block(float* scores, uint4 a, uint4 b) {
  multiply_half_block(scores, a, b.xy);
  multiply_half_block(scores + 4, a, b.zw);
}

__kernel __attribute__((reqd_work_group_size(LOCAL_SIZE, 1, 1))) void neighbor_filter_mma(
    FILTER_PARAMETERS) {
  const int lane = get_local_id(0) % 32, warp_row = get_global_id(0) / 32 * 16 * ROW_BLOCKS;
  if (warp_row >= query_count) return;
  const int step_count = RESIDENT_STEPS ? RESIDENT_STEPS : (cols + 15) / 16;
  const int first_col = get_group_id(1) * GROUP_COLS,
            end_col = min(first_col + GROUP_COLS, reference_count);
  const int lane_row = warp_row + lane / 4, lane_col = lane % 4 * 2;
#define FRAGMENT(block, step) (((long)(block)*step_count + (step)) * 32)
  __global const uint4* a =
      (__global const uint4*)queries + FRAGMENT((first_query + warp_row) / 16, 0) + lane;
  __global const uint4* b =
      (__global const uint4*)references + FRAGMENT((first_reference + first_col) / 16, 0) + lane;
  __global const float2* bias_pairs =
      (__global const float2*)(biases + first_reference + first_col + lane_col);

  float row_thresholds[ROW_BLOCKS][2];
  UNROLL for (int i = 0; i < 2 * ROW_BLOCKS; i++) {
    row_thresholds[i / 2][i % 2] = GET_THRESHOLD(lane_row + 8 * i);
  }
#if RESIDENT_STEPS
  uint4 a_fragments[RESIDENT_STEPS][ROW_BLOCKS], b_fragments[RESIDENT_STEPS];
  UNROLL for (int step = 0; step < RESIDENT_STEPS; step++) {
    UNROLL for (int i = 0; i < ROW_BLOCKS; i++) a_fragments[step][i] = a[FRAGMENT(i, step)];
    b_fragments[step] = b[FRAGMENT(0, step)];
  }
#endif
  float2 col_biases[2 * COL_BLOCKS];
  UNROLL for (int j = 0; j < 2 * COL_BLOCKS; j++) col_biases[j] = bias_pairs[4 * j];

  _Pragma("unroll 1") for (int col = first_col; col < end_col; col += 16 * COL_BLOCKS) {
    float scores[COL_BLOCKS][ROW_BLOCKS][8];
    FOR_EACH_BLOCK(i, j) UNROLL for (int e = 0; e < 8; e++) {
      scores[j][i][e] = e % 2 ? col_biases[2 * j + e / 4].y : col_biases[2 * j + e / 4].x;
    }
    // The operands are padded for these prefetches.
    bias_pairs += 8 * COL_BLOCKS;
    UNROLL for (int j = 0; j < 2 * COL_BLOCKS; j++) col_biases[j] = bias_pairs[4 * j];
#if RESIDENT_STEPS
    UNROLL for (int step = 0; step < RESIDENT_STEPS; step++) {
      FOR_EACH_BLOCK(i, j) multiply_block(scores[j][i], a_fragments[step][i], b_fragments[step]);
      b_fragments[step] = b[FRAGMENT(1, step)];
    }
#else
    for (int step = 0; step < step_count; step++) {
      FOR_EACH_BLOCK(i, j) multiply_block(scores[j][i], a[FRAGMENT(i, step)], b[FRAGMENT(j, step)]);
    }
#endif
    b += FRAGMENT(COL_BLOCKS, 0);

    UNROLL for (int j = 0; j < COL_BLOCKS; j++) {
#define PASSES(bit) (scores[j][(bit) / 8][(bit) % 8] >= row_thresholds[(bit) / 8][(bit) / 2 % 2])
      bool any_passes = false;
      UNROLL for (int i = 0; i < 2 * ROW_BLOCKS; i++) {
        const float* row = scores[j][i / 2] + i % 2 * 2;
        any_passes |=
            fmax(fmax(row[0], row[1]), fmax(row[4], row[5])) >= row_thresholds[i / 2][i % 2];
      }
      if (!any_passes) continue;
      uint mask = 0;
      UNROLL for (int bit = 0; bit < 8 * ROW_BLOCKS; bit++) mask |= PASSES(bit) ? 1u << bit : 0;
      while (mask != 0) {
        const int bit = 31 - clz(mask);
        mask ^= 1u << bit;
        APPEND_CANDIDATE(lane_row + bit / 8 * 16 + SCORE_ROW(bit % 8),
                         col + 16 * j + lane_col + SCORE_COL(bit % 8))
      }
    }
  }
}
