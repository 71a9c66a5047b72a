// Copies the triangle `fill_mode` of `c` onto the other, one TILE_SIZE x TILE_SIZE tile at a time.
// The tile is transposed in local memory, so that both loads and stores are coalesced.
__kernel REQUIRE_LOCAL_SIZE(LOCAL_SIZE) void mirror(long n, int fill_mode, int hermitian,
                                                    MATRIX(c)) {
  __local T tile[TILE_SIZE][TILE_SIZE + 1];
  const long first_row = (long)get_group_id(0) * TILE_SIZE,
             first_col = (long)get_group_id(1) * TILE_SIZE;
  const int element_count = fill_mode * (first_row - first_col) >= 0 ? TILE_SIZE * TILE_SIZE : 0;
  for (int index = LOCAL_ID; index < element_count; index += LOCAL_SIZE) {
    const long row = first_row + index % TILE_SIZE, col = first_col + index / TILE_SIZE;
    if (row < n && col < n && fill_mode * (row - col) >= 0)
      tile[index / TILE_SIZE][index % TILE_SIZE] = AT(c, row, col);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int index = LOCAL_ID; index < element_count; index += LOCAL_SIZE) {
    const long row = first_col + index % TILE_SIZE, col = first_row + index / TILE_SIZE;
    if (row >= n || col >= n || fill_mode * (row - col) > 0) continue;
    const T value = conjugate_if(hermitian, tile[index % TILE_SIZE][index / TILE_SIZE]);
    AT(c, row, col) = hermitian && row == col ? from_real(real_part(value)) : value;
  }
}
