// The swizzle: maps a work-group's index to its output tile.

// Traverses a grid in bands of SWIZZLE_ROWS rows, so that concurrent work-groups share their
// operands in cache.
INLINE uint2 swizzle_tile_index(uint index, uint rows, uint cols) {
  const uint first_row = index / cols / SWIZZLE_ROWS * SWIZZLE_ROWS,
             height = min(rows - first_row, (uint)SWIZZLE_ROWS);
  const uint index_in_band = index - first_row * cols;
  return (uint2)(first_row + index_in_band % height, index_in_band / height);
}

// A triangle of square tiles folds into a rectangle: each long column is paired with a short one.
// An odd `side` leaves some indices unused, which map to (side, side).
INLINE uint count_folded_triangle_tiles(uint side) { return (side + 1) * ((side + 1) / 2); }

INLINE uint2 swizzle_triangle_index(uint index, uint side, int fill_mode) {
  uint2 tile = swizzle_tile_index(index, side + 1, (side + 1) / 2);
  if (tile.x > tile.y) {
    tile.x -= 1;
  } else if (2 * tile.y + 1 == side) {
    return (uint2)(side);
  } else {
    tile = side - 1 - tile;
  }
  return fill_mode < 0 ? tile.yx : tile;
}
