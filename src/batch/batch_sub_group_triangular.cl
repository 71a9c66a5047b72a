// Cholesky factorization and triangular solve, on batch_sub_group.cl. OPERATION selects the kernel.

// Loads one triangle of the member into the tile, with zeros in the other.
INLINE void load_triangle(SubGroup sub_group, BATCH_PARAMETERS(a), bool upper) {
  a += sub_group.member * a_stride + sub_group.lane;
  T registers[ORDER];
  FOR_EACH_REGISTER(j) {
    const bool in_triangle =
        sub_group.has_row && j < sub_group.n && (upper ? sub_group.lane <= j : sub_group.lane >= j);
    registers[j] = in_triangle ? a[j * a_col_stride] : 0;
  }
  if (sub_group.lane < ORDER)
    FOR_EACH_REGISTER(j) sub_group.tile[j * PITCH + sub_group.lane] = registers[j];
  BARRIER;
}

#if OPERATION == CHOLESKY
// Computes row k of the factor; each lane holds a column. A lane also updates its diagonal element
// separately, so that the next pivot is shared with this row. Returns whether the pivot was
// positive.
INLINE bool factor_row(SubGroup sub_group, T* registers, T* diagonal, int k, const int width) {
  __local T* pivots = (__local T*)(sub_group.row_buffers + 2 * ROW_BUFFER_QUADS);
  const T pivot = pivots[k & 1], root = sqrt(pivot);
  const bool is_trailing = sub_group.has_row && sub_group.lane > k;
  const T quotient = (is_trailing ? registers[0] : 1) / root, element = is_trailing ? quotient : 0;
  *diagonal = fma(-element, element, *diagonal);
  __local Quad* row_buffer = get_row_buffer(sub_group, k);
  QUAD_AT(row_buffer, (sub_group.lane - k) & (LANES - 1)) = element;
  if (sub_group.lane == k + 1) pivots[~k & 1] = *diagonal;
  if (sub_group.has_row)
    sub_group.tile[sub_group.lane * PITCH + k] = sub_group.lane == k ? root : element;
  BARRIER;
  subtract_and_shift(registers, element, row_buffer, width);
  return pivot > 0;
}

GROUP_KERNEL factor_cholesky(long count, int n, BATCH_PARAMETERS(a), __global T* restrict u,
                             STATUS_PARAMETERS) {
  DECLARE_SUB_GROUP;
  load_triangle(sub_group, a, a_stride, a_row_stride, a_col_stride, true);
  T registers[ORDER];
  FOR_EACH_REGISTER(i) registers[i] = sub_group.has_row ? sub_group.tile[lane * PITCH + i] : 0;
  T diagonal = sub_group.has_row ? sub_group.tile[lane * PITCH + lane] : 0;
  if (lane == 0) *(__local T*)(sub_group.row_buffers + 2 * ROW_BUFFER_QUADS) = diagonal;
  BARRIER;
  bool positive = true;
  NARROWING_STEPS(positive &= factor_row(sub_group, registers, &diagonal, k, width))
  if (!sub_group.writes_result) return;
  u += member * n * n + lane;
  FOR_EACH_REGISTER(j) if (j < n) u[j * n] = positive ? sub_group.tile[j * PITCH + lane] : NA;
  if (lane == 0) WRITE_STATUS(member, positive ? STATUS_OK : INDEFINITE);
}

#else
GROUP_KERNEL solve_triangular(long count, int n, BATCH_PARAMETERS(a), int upper, int transposed,
                              BATCH_PARAMETERS(b), int rhs_count, __global T* restrict x,
                              STATUS_PARAMETERS) {
  DECLARE_SUB_GROUP;
  load_triangle(sub_group, a, a_stride, a_row_stride, a_col_stride, upper);
  const T diagonal = sub_group.has_row ? sub_group.tile[lane * PITCH + lane] : 1,
          scale = 1 / diagonal;
  const bool singular = reduce_max_key(sub_group, diagonal == 0);
  b += sub_group.member * b_stride;
  x += sub_group.member * n * rhs_count;
  for (int first = 0; first < rhs_count; first += RHS_BLOCK_WIDTH) {
    T rhs[RHS_BLOCK_WIDTH];
    FOR_EACH_RHS(j)
    rhs[j] = sub_group.has_row && first + j < rhs_count ? BATCH_AT(b, lane, first + j) : 0;
    substitute(sub_group, rhs, lane, sub_group.tile + lane * (transposed ? PITCH : 1),
               transposed ? 1 : PITCH, scale, upper != transposed);
    FOR_EACH_RHS(j) {
      if (sub_group.writes_result && first + j < rhs_count)
        x[lane + (first + j) * n] = singular ? NA : rhs[j];
    }
  }
  if (lane == 0 && sub_group.writes_result) WRITE_STATUS(member, singular ? SINGULAR : STATUS_OK);
}
#endif
