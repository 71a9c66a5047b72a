// The portable filter: the main loop of the float product, whose tile is compared instead of
// stored. See blas/gemm/gemm_tile.cl and neighbor_candidates.cl.
__kernel REQUIRE_LOCAL_SIZE(LOCAL_SIZE) void neighbor_filter(FILTER_PARAMETERS) {
  __local float local_memory[LOCAL_ELEMENTS] __attribute__((aligned(128)));
  const int row = get_group_id(0) * TILE_ROWS, col = get_group_id(1) * TILE_COLS;
  const Tile tile = {.a = {.data = queries + first_query + row,
                           .row_stride = 1,
                           .k_stride = padded_query_count,
                           .row_count = min(query_count - row, TILE_ROWS)},
                     .b = {.data = references + first_reference + col,
                           .row_stride = 1,
                           .k_stride = padded_reference_count,
                           .row_count = min(reference_count - col, TILE_COLS)},
                     .k_count = cols};
  Accumulators accumulators;
  accumulate_tile(&tile, local_memory, &accumulators);

  float row_thresholds[ITEM_ROWS];
  FOR_EACH_ROW(i, &tile) row_thresholds[i] = GET_THRESHOLD(row + FIRST_ROW + ROW_STEP(i));
  FOR_EACH_COL(j, &tile, 1) {
    const int reference = col + FIRST_COL + COL_STEP(j);
    const float bias = biases[first_reference + min(reference, reference_count - 1)];
#define PASSES(i) (get_accumulator(&accumulators, i, j) + bias >= row_thresholds[i])
    int any_passes = 0;
    FOR_EACH_ROW(i, &tile) any_passes |= PASSES(i);
    if (!any_passes) continue;
    FOR_EACH_ROW(i, &tile) {
      if (PASSES(i)) APPEND_CANDIDATE(row + FIRST_ROW + ROW_STEP(i), reference)
    }
  }
}
