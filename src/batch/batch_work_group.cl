// Members of any order, in global memory. A work-group processes one at a time, in blocks of BLOCK
// columns, so that most of the work is in accumulate_product(). On a CPU a work-group is one
// work-item.
#define BLOCK (LOCAL_SIZE == 1 ? 8 : 16)
#define LOCAL_ID (LOCAL_SIZE == 1 ? 0 : (int)get_local_id(0))
#define FOR_EACH_STRIDED(i, first, end) for (int i = (first) + LOCAL_ID; i < (end); i += LOCAL_SIZE)
#define FOR_EACH_OF_FOUR(i) UNROLL for (int i = 0; i < 4; i++)
#define FOR_EACH_IN_BLOCK(i) UNROLL for (int i = 0; i < BLOCK; i++)

// A work-group processes `members_per_group` consecutive members.
#define FOR_EACH_MEMBER(member)                                 \
  for (long member = get_group_id(0) * (long)members_per_group, \
            end = min(member + members_per_group, count);       \
       member < end; member++)

#if LOCAL_SIZE == 1
#define BARRIER
#define FOR_EACH_ELEMENT(i, j, rows, cols) \
  for (int j = 0; j < (cols); j++)         \
    for (int i = 0; i < (rows); i++)
#else
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define FOR_EACH_ELEMENT(i, j, rows, cols)                                            \
  for (int e = LOCAL_ID, i, j; j = e / (rows), i = REMAINDER(e, rows, j), j < (cols); \
       e += LOCAL_SIZE)
#endif

// Sets the elements (i, j) of the contiguous `destination`. A GPU issues eight loads before it
// waits for one.
#if LOCAL_SIZE == 1
#define SET_ELEMENTS(destination, rows, cols, value) \
  FOR_EACH_ELEMENT(i, j, rows, cols)(destination)[i + j * (rows)] = value
#else
#define SET_ELEMENTS(destination, rows, cols, value)                                          \
  for (int e = LOCAL_ID, element_count = (rows) * (cols); e < element_count;                  \
       e += 8 * LOCAL_SIZE) {                                                                 \
    T loaded[8];                                                                              \
    UNROLL for (int s = 0; s < 8; s++) {                                                      \
      const int index = min(e + s * LOCAL_SIZE, element_count - 1), j = (uint)index / (rows), \
                i = REMAINDER(index, rows, j);                                                \
      loaded[s] = value;                                                                      \
    }                                                                                         \
    UNROLL for (int s = 0; s < 8; s++) if (e + s * LOCAL_SIZE < element_count)(               \
        destination)[e + s * LOCAL_SIZE] = loaded[s];                                         \
  }
#endif

// A matrix with any strides.
typedef struct {
  __global T* data;
  int row_stride, col_stride;
} Operand;

INLINE Operand make_operand(__global const T* data, int row_stride, int col_stride) {
  const Operand x = {(__global T*)data, row_stride, col_stride};
  return x;
}
#define ELEMENT(x, i, j) ((x).data[(i) * (x).row_stride + (j) * (x).col_stride])
INLINE Operand transpose(Operand x) { return make_operand(x.data, x.col_stride, x.row_stride); }
INLINE Operand offset_operand(Operand x, int i, int j) {
  return make_operand(x.data + i * x.row_stride + j * x.col_stride, x.row_stride, x.col_stride);
}

#if LOCAL_SIZE == 1
// Eight rows at a time, as vectors. Returns the number of rows computed.
#define T8 PASTE(T, 8)
INLINE int accumulate_vectorized(__global T* c, int pitch, Operand a, Operand b, int rows, int cols,
                                 int depth, const bool subtracts) {
  const int s = a.row_stride;
  for (int j = 0; j < cols && rows >= 8; j += 4) {
    for (int i = 0; i + 8 <= rows; i += 8) {
      T8 sums[4] = {0, 0, 0, 0};
      for (int k = 0; k < depth; k++) {
        __global const T* p = offset_operand(a, i, k).data;
        const T8 column =
            s == 1 ? vload8(0, p)
                   : (T8)(p[0], p[s], p[2 * s], p[3 * s], p[4 * s], p[5 * s], p[6 * s], p[7 * s]);
        FOR_EACH_OF_FOUR(q) sums[q] = fma(column, (T8)ELEMENT(b, k, min(j + q, cols - 1)), sums[q]);
      }
      FOR_EACH_OF_FOUR(q) {
        __global T* destination = c + i + (j + q) * pitch;
        if (j + q < cols)
          vstore8(subtracts ? vload8(0, destination) - sums[q] : sums[q], 0, destination);
      }
    }
  }
  return rows / 8 * 8;
}
#define ROWS_PER_ITEM 1
#define DEPTH_UNROLL 1
#else
#define ROWS_PER_ITEM 4
#define DEPTH_UNROLL 4
#endif
#define FOR_EACH_TERM(s) UNROLL for (int s = 0; s < DEPTH_UNROLL; s++)
#define FOR_EACH_ROW(p) UNROLL for (int p = 0; p < ROWS_PER_ITEM; p++)

// c -= a b, or c = a b. A work-item computes ROWS_PER_ITEM rows of four columns, strided so that
// the loads of adjacent work-items coalesce.
INLINE void accumulate_product(__global T* c, int pitch, Operand a, Operand b, int rows, int cols,
                               int depth, const bool subtracts) {
#if LOCAL_SIZE == 1
  const int done = accumulate_vectorized(c, pitch, a, b, rows, cols, depth, subtracts);
  c += done;
  a = offset_operand(a, done, 0);
  rows -= done;
#endif
  if (rows == 0) return;
  const int row_step = (rows + ROWS_PER_ITEM - 1) / ROWS_PER_ITEM;
  FOR_EACH_ELEMENT(i, quad, row_step, (cols + 3) / 4) {
    const int j = 4 * quad;
    T sums[ROWS_PER_ITEM][4];
    FOR_EACH_ROW(p) FOR_EACH_OF_FOUR(q) sums[p][q] = 0;
    // A GPU issues the loads of several terms before it waits for any.
    _Pragma("unroll 1") for (int first = 0; first < depth; first += DEPTH_UNROLL) {
      T left[DEPTH_UNROLL][ROWS_PER_ITEM], right[DEPTH_UNROLL][4];
      FOR_EACH_TERM(s) {
        const int k = first + s;
        FOR_EACH_ROW(p) left[s][p] = k < depth ? ELEMENT(a, min(i + p * row_step, rows - 1), k) : 0;
        FOR_EACH_OF_FOUR(q) right[s][q] = k < depth ? ELEMENT(b, k, min(j + q, cols - 1)) : 0;
      }
      FOR_EACH_TERM(s)
      FOR_EACH_ROW(p) FOR_EACH_OF_FOUR(q) sums[p][q] = fma(left[s][p], right[s][q], sums[p][q]);
    }
    // All the loads come before the first store, so that they overlap.
#define FOR_EACH_RESULT \
  FOR_EACH_OF_FOUR(q) FOR_EACH_ROW(p) if (i + p * row_step < rows && j + q < cols)
#define RESULT c[i + p * row_step + (j + q) * pitch]
    if (subtracts) FOR_EACH_RESULT sums[p][q] = RESULT - sums[p][q];
    FOR_EACH_RESULT RESULT = sums[p][q];
  }
}

// c -= a b, where c has contiguous columns, or else contiguous rows if `by_rows`.
INLINE void subtract_product(Operand c, const bool by_rows, Operand a, Operand b, int rows,
                             int cols, int depth) {
  if (by_rows) {
    accumulate_product(c.data, c.row_stride, transpose(b), transpose(a), cols, rows, depth, true);
  } else {
    accumulate_product(c.data, c.col_stride, a, b, rows, cols, depth, true);
  }
}

// Loads the lower triangle of t, of order up to BLOCK, into `block`. Negative strides select the
// upper triangle.
INLINE void load_block(__local T* block, Operand t, int block_size) {
  FOR_EACH_STRIDED(e, 0, block_size * BLOCK) {
    const int i = (uint)e % BLOCK, j = (uint)e / BLOCK;
    block[e] = i >= j && i < block_size ? ELEMENT(t, i, j) : 0;
  }
  BARRIER;
}

// Solves with that triangle for the columns of x, one for each work-item.
INLINE void solve_block(__local const T* block, int block_size, const bool is_unit_diagonal,
                        Operand x, int cols) {
  FOR_EACH_STRIDED(j, 0, cols) {
    T registers[BLOCK];
    FOR_EACH_IN_BLOCK(i) registers[i] = i < block_size ? ELEMENT(x, i, j) : 0;
    FOR_EACH_IN_BLOCK(k) {
      if (k >= block_size) continue;
      // Dividing zero takes a slow path on some devices.
      const bool divides = !is_unit_diagonal &&
                           (LOCAL_SIZE == 1 || registers[k] != 0 || isnan(block[k * (BLOCK + 1)]));
      if (divides) registers[k] /= block[k * (BLOCK + 1)];
      ELEMENT(x, k, j) = registers[k];
      FOR_EACH_IN_BLOCK(i)
      if (i > k) registers[i] = fma(-block[i + k * BLOCK], registers[k], registers[i]);
    }
  }
  BARRIER;
}

// x = t^-1 x, for a triangle of order n.
INLINE void substitute(Operand t, int n, bool upper, Operand x, const bool by_rows, int cols,
                       __local T* block) {
  for (int done = 0; done < n; done += BLOCK) {
    const int block_size = min(BLOCK, n - done), remaining = n - done - block_size;
    const int top = upper ? remaining : done, first = upper ? top + block_size - 1 : top;
    const int direction = upper ? -1 : 1, remaining_top = upper ? 0 : top + block_size;
    load_block(block,
               make_operand(offset_operand(t, first, first).data, direction * t.row_stride,
                            direction * t.col_stride),
               block_size);
    solve_block(
        block, block_size, false,
        make_operand(offset_operand(x, first, 0).data, direction * x.row_stride, x.col_stride),
        cols);
    if (cols > 2) {
      subtract_product(offset_operand(x, remaining_top, 0), by_rows,
                       offset_operand(t, remaining_top, top), offset_operand(x, top, 0), remaining,
                       cols, block_size);
    } else if (remaining > 0) {
      FOR_EACH_ELEMENT(i, j, remaining, cols) {
        T sum = ELEMENT(x, remaining_top + i, j);
        FOR_EACH_IN_BLOCK(k)
        sum = fma(-ELEMENT(t, remaining_top + i, top + k), ELEMENT(x, top + k, j), sum);
        ELEMENT(x, remaining_top + i, j) = sum;
      }
    }
  }
  BARRIER;
}

#if OPERATION == MATMUL
GROUP_KERNEL matmul(long count, int rows, int cols, int depth, BATCH_PARAMETERS(a),
                    BATCH_PARAMETERS(b), __global T* c, int members_per_group) {
  FOR_EACH_MEMBER(member) {
    accumulate_product(c + member * rows * cols, rows,
                       make_operand(a + member * a_stride, a_row_stride, a_col_stride),
                       make_operand(b + member * b_stride, b_row_stride, b_col_stride), rows, cols,
                       depth, false);
  }
}
#endif
