// Cholesky factorization and triangular solve, on batch_work_group.cl. OPERATION selects the
// kernel.

// A column-major diagonal block, in local memory.
#define DECLARE_BLOCK __local T block[BLOCK * BLOCK]

#if OPERATION == TRIANGULAR
GROUP_KERNEL solve_triangular(long count, int n, BATCH_PARAMETERS(a), int upper, int transposed,
                              BATCH_PARAMETERS(b), int rhs_count, __global T* all_x,
                              STATUS_PARAMETERS, int members_per_group) {
  DECLARE_BLOCK;
  __local int zero_count;
  FOR_EACH_MEMBER(member) {
    const Operand t = make_operand(a + member * a_stride, transposed ? a_col_stride : a_row_stride,
                                   transposed ? a_row_stride : a_col_stride);
    const Operand input = make_operand(b + member * b_stride, b_row_stride, b_col_stride);
    __global T* x = all_x + member * n * rhs_count;
    if (LOCAL_ID == 0) zero_count = 0;
    BARRIER;
    FOR_EACH_STRIDED(k, 0, n) if (ELEMENT(t, k, k) == 0) atomic_inc(&zero_count);
    BARRIER;
    const bool singular = zero_count > 0;
    SET_ELEMENTS(x, n, rhs_count, singular ? NA : ELEMENT(input, i, j));
    substitute(t, singular ? 0 : n, upper != transposed, make_operand(x, 1, n), false, rhs_count,
               block);
    if (LOCAL_ID == 0) WRITE_STATUS(member, singular ? SINGULAR : STATUS_OK);
  }
}

#elif OPERATION == CHOLESKY
// Factors `block` in place. Returns whether all its pivots were positive.
INLINE bool factor_block(__local T* block, int block_size) {
  bool positive = true;
  for (int k = 0; k < block_size; k++) {
    const T pivot = block[k * (BLOCK + 1)], root = sqrt(pivot);
    positive &= pivot > 0;
    FOR_EACH_STRIDED(i, k + 1, block_size) block[i + k * BLOCK] /= root;
    BARRIER;
    if (LOCAL_ID == 0) block[k * (BLOCK + 1)] = root;
    FOR_EACH_STRIDED(e, (k + 1) * BLOCK, block_size * BLOCK) {
      const int i = (uint)e % BLOCK, j = (uint)e / BLOCK;
      if (i >= j) block[e] = fma(-block[i + k * BLOCK], block[j + k * BLOCK], block[e]);
    }
    BARRIER;
  }
  return positive;
}

// The factor is computed in the work-group's workspace as a lower triangle, whose columns are
// contiguous.
GROUP_KERNEL factor_cholesky(long count, int n, BATCH_PARAMETERS(a), __global T* all_u,
                             STATUS_PARAMETERS, int members_per_group, __global T* workspace) {
  DECLARE_BLOCK;
  __global T* l = workspace + get_group_id(0) * (long)n * n;
  FOR_EACH_MEMBER(member) {
    const Operand input = make_operand(a + member * a_stride, a_row_stride, a_col_stride);
    SET_ELEMENTS(l, n, n, i >= j ? ELEMENT(input, j, i) : 0);
    BARRIER;
    bool positive = true;
    for (int first = 0; first < n; first += BLOCK) {
      const int block_size = min(BLOCK, n - first);
      __global T* panel = l + first + first * n;
      accumulate_product(panel, n, make_operand(l + first, 1, n), make_operand(l + first, n, 1),
                         first > 0 ? n - first : 0, block_size, first, true);
      BARRIER;
      load_block(block, make_operand(panel, 1, n), block_size);
      positive &= factor_block(block, block_size);
      FOR_EACH_ELEMENT(i, j, block_size, block_size) panel[i + j * n] = block[i + j * BLOCK];
      solve_block(block, block_size, false, make_operand(panel + block_size, n, 1),
                  n - first - block_size);
    }
    SET_ELEMENTS(all_u + member * n * n, n, n, !positive ? NA : i <= j ? l[j + i * n] : 0);
    if (LOCAL_ID == 0) WRITE_STATUS(member, positive ? STATUS_OK : INDEFINITE);
    BARRIER;
  }
}
#endif
