// The second kernel of a step: the reflector, its update of the matrix, and the next pivot vector.

// A work-group processes LOCAL_DIM * ROWS_PER_ITEM rows. LOCAL_DIM work-items split the terms of
// each row.
#define FOR_EACH_ITEM_ROW(k) for (int k = 0; k < ROWS_PER_ITEM; k++)
#if LOCAL_SIZE == 1
#define FOR_EACH_TERM(t, count) for (int t = 0; t < (count); t++)
#else
#define FOR_EACH_TERM(t, count) \
  _Pragma("unroll 4") for (int t = term_lane; t < (count); t += LOCAL_DIM)
#endif

INLINE void accumulate_rows(Row* result, const int count, int row, const Step* s, long ld,
                            int partial_count, int width, int term_lane) {
  T elements[ROWS_PER_ITEM], products[ROWS_PER_ITEM];
  for (int k = 0; k < count; k++) elements[k] = products[k] = ZERO;
  FOR_EACH_TERM(t, partial_count) {
    for (int k = 0; k < count; k++) products[k] += s->partial[row + k + t * ld];
  }
  FOR_EACH_TERM(t, width) {
    const T head_factor = -conjugate(s->left[s->head + t * ld]), dot = -s->dots[t];
    for (int k = 0; k < count; k++) {
      const T r = s->right[row + k + t * ld];
      elements[k] = multiply_add(r, head_factor, elements[k]);
      products[k] = multiply_add(r, dot, products[k]);
    }
  }
  for (int k = 0; k < count; k++) result[k] = (Row){elements[k], products[k]};
}

WORK_GROUP_KERNEL reflect_pivot(STEP_PARAMETERS, int width, __global REAL* band, __global T* taus) {
  const Step s = make_step(STEP_ARGUMENTS);
  const int row_lane = LOCAL_ID % LOCAL_DIM, term_lane = LOCAL_ID / LOCAL_DIM,
            partial_count = s.input_tiles + symmetric;
  const int first_row =
      s.input_tile * TILE + (get_group_id(0) * LOCAL_DIM + row_lane) * ROWS_PER_ITEM;

  // The loads are independent of each other, so they overlap.
  const T alpha = s.x[ld - 1];
  const REAL x_squared = real_part(s.dots[width]);
  T x[ROWS_PER_ITEM], stored[ROWS_PER_ITEM];
  if (term_lane == 0) FOR_EACH_ITEM_ROW(k) {
      const int i = first_row + k;
      x[k] = s.x[i];
      stored[k] = i >= s.first && i < s.output_end ? a[get_element_offset(&s, i, s.head)] : ZERO;
    }
  Row item_rows[ROWS_PER_ITEM], head = {ZERO, ZERO};
  accumulate_rows(item_rows, ROWS_PER_ITEM, first_row, &s, ld, partial_count, width, term_lane);

  // A symmetric update needs the row `head`, and x^H N x. The columns of R are those of L, swapped
  // in pairs.
  REAL quadratic_form = 0;
  if (symmetric) {
    accumulate_rows(&head, 1, s.head, &s, ld, partial_count, width, term_lane);
    if (term_lane == 0) head.element += a[get_element_offset(&s, s.head, s.head)];
    const int tiles = count_lower_tiles(s.input_tiles);
    _Pragma("unroll 8") for (int t = LOCAL_ID; t < tiles; t += LOCAL_SIZE) quadratic_form +=
        real_part(s.quadratic_forms[t]);
    for (int t = LOCAL_ID; t < width; t += LOCAL_SIZE) {
      quadratic_form -= real_part(multiply(conjugate(s.dots[t ^ 1]), s.dots[t]));
    }
  }
  const Reflector h = make_reflector(alpha, x_squared);

#if LOCAL_SIZE > 1
  __local Row row_terms[LOCAL_SIZE], head_terms[LOCAL_DIM];
  __local REAL form_terms[LOCAL_SIZE], form_sums[LOCAL_DIM];
  row_terms[LOCAL_ID] = item_rows[0];
  form_terms[LOCAL_ID] = quadratic_form;
  if (row_lane == 0) head_terms[term_lane] = head;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (term_lane == 0) {
    UNROLL for (int other = 1; other < LOCAL_DIM; other++) {
      item_rows[0].element += row_terms[row_lane + other * LOCAL_DIM].element;
      item_rows[0].product += row_terms[row_lane + other * LOCAL_DIM].product;
      head.element += head_terms[other].element;
      head.product += head_terms[other].product;
      quadratic_form += form_terms[row_lane + other * LOCAL_DIM];
    }
    form_sums[row_lane] = quadratic_form;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (term_lane > 0) return;
  quadratic_form = 0;
  UNROLL for (int other = 0; other < LOCAL_DIM; other++) quadratic_form += form_sums[other];
#endif

  const Update update = make_update(h, head, quadratic_form);
  const int next_head = s.first + symmetric;
  FOR_EACH_ITEM_ROW(k) {
    const int i = first_row + k;
    const T v = i == s.head ? ONE : multiply(h.scale, x[k]);
    const bool is_remaining = i >= s.first && i < s.output_end;
    const Row row = {conjugate_if(s.adjoint, stored[k]) + item_rows[k].element,
                     item_rows[k].product};
    const T w = symmetric && i == s.head ? update.w_head
                : is_remaining           ? compute_w(h, update, row, v)
                                         : ZERO;
    const T next = compute_next_pivot(update, row, v, w);

    s.left[i + width * (long)ld] = v;
    s.right[i + width * (long)ld] = w;
    s.next[i] = is_remaining && i > next_head ? next : ZERO;
    if (is_remaining && i == next_head) s.next[ld - 1] = next;
    if (symmetric) {
      s.left[i + (width + 1) * (long)ld] = w;
      s.right[i + (width + 1) * (long)ld] = v;
      if (i == s.head) band[2 * i] = real_part(next);
    }
    if (i > s.head && i < s.input_end) a[get_reflector_offset(&s, symmetric, i)] = v;
  }
  if (get_global_id(0) == 0) {
    if (symmetric && step == 0) band[0] = real_part(a[0]);
    store_reflector(h, symmetric, step, cols, band, taus);
  }
}
