// Batched matrix multiplication on a GPU. Each result is split into ROWS x COLS tiles. A sub-group
// of SUB_GROUP_SIZE work-items computes one tile, DEPTH terms at a time.
#define SUB_GROUP_COUNT (LOCAL_SIZE / SUB_GROUP_SIZE)

// Advances a, b and c to this sub-group's tile, and reduces `rows` and `cols` to what remains from
// there. Surplus sub-groups repeat the last tile and write nothing.
#define LOCATE_TILE                                                                    \
  const int sub_group_id = (uint)get_local_id(0) / SUB_GROUP_SIZE,                     \
            lane = (uint)get_local_id(0) % SUB_GROUP_SIZE;                             \
  const uint row_tile_count = (rows + ROWS - 1) / ROWS;                                \
  const uint tile_count = row_tile_count * ((cols + COLS - 1) / COLS);                 \
  const uint tile_index = get_group_id(0) * SUB_GROUP_COUNT + sub_group_id,            \
             last_tile = count * tile_count - 1;                                       \
  const uint member = min(tile_index, last_tile) / tile_count,                         \
             tile = REMAINDER(min(tile_index, last_tile), tile_count, member);         \
  const int first_row = REMAINDER(tile, row_tile_count, tile / row_tile_count) * ROWS, \
            first_col = tile / row_tile_count * COLS;                                  \
  const int c_col_stride = rows;                                                       \
  a += member * a_stride + first_row * a_row_stride;                                   \
  b += member * b_stride + first_col * b_col_stride;                                   \
  c += (long)member * rows * cols + first_row + first_col * rows;                      \
  rows -= first_row;                                                                   \
  cols -= first_col

#define FOR_UNROLLED(i, count) UNROLL for (int i = 0; i < (count); i++)

#if COMPUTE_CAPABILITY
// A sub-group is a warp, which loads its operands directly into tensor-core fragments. The rows and
// the terms may be in any order, so a lane loads PACK adjacent ones in one access.
#define FRAGMENT_ROW(i) ((i) / PACK * 8 * PACK + outer * PACK + (i) % PACK)
#define INNER_INDEX(s) (first + (s) / PACK * 4 * PACK + inner * PACK + (s) % PACK)
#define FOR_EACH_PACK(i, count) UNROLL for (int i = 0; i < (count); i += PACK)

typedef struct {
  T elements[PACK];
} __attribute__((aligned(PACK * sizeof(T)))) Pack;

INLINE Pack load_pack(__global const T* source, bool in_bounds) {
  Pack pack;
  FOR_UNROLLED(p, PACK) pack.elements[p] = 0;
  if (in_bounds) pack = *(__global const Pack*)source;
  return pack;
}

INLINE void store_pack(__global T* destination, Pack pack) {
#if PREFETCHES && !IS_SINGLE
  // A streaming store, which the cache evicts first.
  __asm__ volatile("st.global.cs.v2.f64 [%0], {%1, %2};" ::"l"(destination), "d"(pack.elements[0]),
                   "d"(pack.elements[1]));
#else
  *(__global Pack*)destination = pack;
#endif
}

#define prefetch_bytes(source, count) \
  if (count > 0)                      \
  __asm__ volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(source), "r"((int)(count)))

GROUP_KERNEL matmul(long count, int rows, int cols, int depth, BATCH_PARAMETERS(a),
                    BATCH_PARAMETERS(b), __global T* restrict c) {
  LOCATE_TILE;
  if (tile_index > last_tile) return;
  const int outer = lane / 4, inner = lane % 4;
  double accumulators[ROWS / 8][COLS / 8][2];
  FOR_UNROLLED(i, ROWS / 8)
  FOR_UNROLLED(j, COLS / 8) accumulators[i][j][0] = accumulators[i][j][1] = 0;
#if PREFETCHES
  // Bandwidth is highest when whole members are requested; the warps then hit the L2 cache.
  if (tile == 0 && lane == 0) {
    prefetch_bytes(a, a_stride * sizeof(T));
    prefetch_bytes(b, b_stride * sizeof(T));
  }
#endif
  _Pragma("unroll 1") for (int first = 0; first < depth; first += DEPTH) {
    T a_fragment[DEPTH / 4][ROWS / 8], b_fragment[DEPTH / 4][COLS / 8];
#define LOAD_A(s, i)                                       \
  load_pack(&BATCH_AT(a, FRAGMENT_ROW(i), INNER_INDEX(s)), \
            FRAGMENT_ROW(i) < rows && INNER_INDEX(s) < depth)
#define LOAD_B(s, j)                                     \
  load_pack(&BATCH_AT(b, INNER_INDEX(s), 8 * j + outer), \
            8 * j + outer < cols && INNER_INDEX(s) < depth)
#if A_ALONG_DEPTH
    FOR_UNROLLED(i, ROWS / 8) FOR_EACH_PACK(s, DEPTH / 4) {
      const Pack pack = LOAD_A(s, i);
      FOR_UNROLLED(p, PACK) a_fragment[s + p][i] = pack.elements[p];
    }
#else
    FOR_UNROLLED(s, DEPTH / 4) FOR_EACH_PACK(i, ROWS / 8) {
      const Pack pack = LOAD_A(s, i);
      FOR_UNROLLED(p, PACK) a_fragment[s][i + p] = pack.elements[p];
    }
#endif
    FOR_UNROLLED(j, COLS / 8) FOR_EACH_PACK(s, DEPTH / 4) {
      const Pack pack = LOAD_B(s, j);
      FOR_UNROLLED(p, PACK) b_fragment[s + p][j] = pack.elements[p];
    }
    FOR_UNROLLED(s, DEPTH / 4) FOR_UNROLLED(i, ROWS / 8) FOR_UNROLLED(j, COLS / 8) {
      const double b_element = b_fragment[s][j];
#if COMPUTE_CAPABILITY >= 90 && ROWS % 16 == 0
      if (i % 2 == 1) continue;
      __asm__ volatile(
          "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"
          " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+d"(accumulators[i][j][0]), "+d"(accumulators[i][j][1]),
            "+d"(accumulators[i | 1][j][0]), "+d"(accumulators[i | 1][j][1])
          : "d"((double)a_fragment[s][i]), "d"((double)a_fragment[s][i | 1]), "d"(b_element));
#else
      __asm__ volatile(
          "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
          : "+d"(accumulators[i][j][0]), "+d"(accumulators[i][j][1])
          : "d"((double)a_fragment[s][i]), "d"(b_element));
#endif
    }
  }
  FOR_UNROLLED(j, COLS / 8) FOR_UNROLLED(e, 2) FOR_EACH_PACK(i, ROWS / 8) {
    const int col = 8 * j + 2 * inner + e;
    Pack pack;
    FOR_UNROLLED(p, PACK) pack.elements[p] = accumulators[i + p][j][e];
    if (FRAGMENT_ROW(i) < rows && col < cols)
      store_pack(c + FRAGMENT_ROW(i) + col * c_col_stride, pack);
  }
}

#else
// A sub-group is LANE_ROWS x LANE_COLS work-items, which share their operands through local memory.
#define LANE_COLS (SUB_GROUP_SIZE / LANE_ROWS)

// The coordinates of element e, in memory order, of an `extent` x DEPTH operand tile.
#define OUTER_INDEX(e, extent, along_depth) ((along_depth) ? (e) / DEPTH : (e) % (extent))
#define INNER_INDEX(e, extent, along_depth) ((along_depth) ? (e) % DEPTH : (e) / (extent))
#define LOADS_PER_LANE(extent) (((extent)*DEPTH + SUB_GROUP_SIZE - 1) / SUB_GROUP_SIZE)
#define FETCH(registers, x, extent, outer_size, outer_stride, inner_stride, along_depth) \
  FOR_UNROLLED(s, LOADS_PER_LANE(extent)) {                                              \
    const uint e = lane + s * SUB_GROUP_SIZE;                                            \
    const int outer = OUTER_INDEX(e, extent, along_depth),                               \
              k = first + INNER_INDEX(e, extent, along_depth);                           \
    const bool in_bounds = e < (extent)*DEPTH && outer < (outer_size) && k < depth;      \
    registers[s] = in_bounds ? x[outer * outer_stride + k * inner_stride] : 0;           \
  }
#define STAGE(registers, destination, extent, along_depth)                                    \
  FOR_UNROLLED(s, LOADS_PER_LANE(extent)) {                                                   \
    const uint e = lane + s * SUB_GROUP_SIZE;                                                 \
    if (e < (extent)*DEPTH)                                                                   \
      destination[INNER_INDEX(e, extent, along_depth)][OUTER_INDEX(e, extent, along_depth)] = \
          registers[s];                                                                       \
  }

GROUP_KERNEL matmul(long count, int rows, int cols, int depth, BATCH_PARAMETERS(a),
                    BATCH_PARAMETERS(b), __global T* restrict c) {
  __local T staged_a[SUB_GROUP_COUNT][DEPTH][ROWS | 1], staged_b[SUB_GROUP_COUNT][DEPTH][COLS | 1];
  LOCATE_TILE;
  const int lane_row = (uint)lane % LANE_ROWS, lane_col = (uint)lane / LANE_ROWS;
  T accumulators[ROWS / LANE_ROWS][COLS / LANE_COLS];
  FOR_UNROLLED(i, ROWS / LANE_ROWS) FOR_UNROLLED(j, COLS / LANE_COLS) accumulators[i][j] = 0;
  _Pragma("unroll 1") for (int first = 0; first < depth; first += DEPTH) {
    T a_registers[LOADS_PER_LANE(ROWS)], b_registers[LOADS_PER_LANE(COLS)];
    FETCH(a_registers, a, ROWS, rows, a_row_stride, a_col_stride, A_ALONG_DEPTH)
    FETCH(b_registers, b, COLS, cols, b_col_stride, b_row_stride, B_ALONG_DEPTH)
    if (first > 0) barrier(CLK_LOCAL_MEM_FENCE);
    STAGE(a_registers, staged_a[sub_group_id], ROWS, A_ALONG_DEPTH)
    STAGE(b_registers, staged_b[sub_group_id], COLS, B_ALONG_DEPTH)
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_UNROLLED(k, DEPTH) {
      T a_fragment[ROWS / LANE_ROWS];
      FOR_UNROLLED(i, ROWS / LANE_ROWS)
      a_fragment[i] = staged_a[sub_group_id][k][lane_row + i * LANE_ROWS];
      FOR_UNROLLED(j, COLS / LANE_COLS) {
        const T b_element = staged_b[sub_group_id][k][lane_col + j * LANE_COLS];
        FOR_UNROLLED(i, ROWS / LANE_ROWS)
        accumulators[i][j] = fma(a_fragment[i], b_element, accumulators[i][j]);
      }
    }
  }
  FOR_UNROLLED(j, COLS / LANE_COLS) FOR_UNROLLED(i, ROWS / LANE_ROWS) {
    const int row = lane_row + i * LANE_ROWS, col = lane_col + j * LANE_COLS;
    if (tile_index <= last_tile && row < rows && col < cols)
      c[row + col * c_col_stride] = accumulators[i][j];
  }
}
#endif
