// Copies and fills strided matrices. A work-group of LOCAL_SIZE work-items handles a tile of TILE
// elements with 2^row_bits rows, so that narrow matrices keep every work-item busy.
#define PER_ITEM (TILE / LOCAL_SIZE)

typedef struct {
  long row, col;   // its first element
  int rows, cols;  // its extent within the matrix
  int row_bits, col_bits;
} Tile;

INLINE Tile get_group_tile(long rows, long cols, int row_bits) {
  Tile tile;
  tile.row_bits = row_bits;
  tile.col_bits = 31 - clz(TILE) - row_bits;
  const uint tiles_m = ((rows - 1) >> row_bits) + 1, id = get_group_id(0), tile_col = id / tiles_m;
  tile.row = (long)(id - tile_col * tiles_m) << row_bits;
  tile.col = (long)tile_col << tile.col_bits;
  tile.rows = min(rows - tile.row, 1L << row_bits);
  tile.cols = min(cols - tile.col, 1L << tile.col_bits);
  return tile;
}

// Runs `body` for this work-item's elements of the tile, coalesced along i. Each is its first
// element, (i, j), offset by (i_step, j_step). The offset is uniform across the work-group, so its
// part of an address costs the work-item nothing.
#define FOR_TILE(i, j, i_bits, i_count, j_count, body)                                     \
  UNROLL for (int step = 0; step < PER_ITEM; step++) {                                     \
    const int mask = (1 << i_bits) - 1, id = get_local_id(0) % LOCAL_SIZE;                 \
    const int i = id & mask, j = id >> i_bits;                                             \
    const int i##_step = step * LOCAL_SIZE & mask, j##_step = step * LOCAL_SIZE >> i_bits; \
    if (i < i_count - i##_step && j < j_count - j##_step) body;                            \
  }
#define FOR_COLUMN_MAJOR(body) FOR_TILE(i, j, tile.row_bits, tile.rows, tile.cols, body)
#define FOR_ROW_MAJOR(body) FOR_TILE(j, i, tile.col_bits, tile.cols, tile.rows, body)
#define TILE_ELEMENT(x) \
  (&AT(x, tile.row + i, tile.col + j))[i_step * x##_row_stride + j_step * x##_col_stride]

__kernel void copy(long rows, long cols, int row_bits, MATRIX(source), int conjugated,
                   MATRIX(target)) {
  const Tile tile = get_group_tile(rows, cols, row_bits);
  T registers[PER_ITEM];
  FOR_COLUMN_MAJOR(registers[step] = TILE_ELEMENT(source))
  FOR_COLUMN_MAJOR(TILE_ELEMENT(target) = conjugated ? conjugate(registers[step]) : registers[step])
}

// Padding after every column, or every 16 elements, avoids bank conflicts along a row of the tile.
INLINE int get_staged_index(int i, int j, int row_bits) {
  const int dense = i + (j << row_bits);
  return dense + (dense >> max(row_bits, 4));
}
#define STAGED \
  staged[get_staged_index(i, j, tile.row_bits) + get_staged_index(i_step, j_step, tile.row_bits)]

// Runs `code` with `group_tile` as `tile`. Most tiles are full and square and have a stride of 1;
// with those as compile-time constants, they need a fraction of the instructions.
#define SPECIALIZE_TILE(stride, code)                                                      \
  if (group_tile.rows == 1 << SQUARE_BITS && group_tile.cols == TILE >> SQUARE_BITS &&     \
      stride == 1) {                                                                       \
    const long stride = 1;                                                                 \
    const Tile tile = {group_tile.row,      group_tile.col, 1 << SQUARE_BITS,              \
                       TILE >> SQUARE_BITS, SQUARE_BITS,    31 - clz(TILE) - SQUARE_BITS}; \
    code                                                                                   \
  } else {                                                                                 \
    const Tile tile = group_tile;                                                          \
    code                                                                                   \
  }

// For a column-major source and a row-major target.
__kernel void copy_transposed(long rows, long cols, int row_bits, MATRIX(source), int conjugated,
                              MATRIX(target)) {
  __local T staged[TILE + TILE / 16];
  const Tile group_tile = get_group_tile(rows, cols, row_bits);
  T registers[PER_ITEM];
  SPECIALIZE_TILE(source_row_stride,
                  FOR_COLUMN_MAJOR(registers[step] = TILE_ELEMENT(source)) FOR_COLUMN_MAJOR(
                      STAGED = conjugated ? conjugate(registers[step]) : registers[step]))
  barrier(CLK_LOCAL_MEM_FENCE);
  SPECIALIZE_TILE(target_col_stride, FOR_ROW_MAJOR(TILE_ELEMENT(target) = STAGED))
}

__kernel void fill(long rows, long cols, int row_bits, T value, T diagonal, MATRIX(target)) {
  const Tile tile = get_group_tile(rows, cols, row_bits);
  FOR_COLUMN_MAJOR(TILE_ELEMENT(target) =
                       tile.row + i + i_step == tile.col + j + j_step ? diagonal : value)
}
