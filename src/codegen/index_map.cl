// (i % rows) * row_stride + (i / rows) * col_stride. A division would cost more than the load, so
// `reciprocal` is floor((2^64 - 1) / rows), whose quotient is at most 1 too small. The int version,
// for indices that fit, takes a third of the instructions.
#define DEFINE_MATRIX_INDEX(type)                                                               \
  INLINE type compute_matrix_index_##type(type i, type rows, ulong reciprocal, type row_stride, \
                                          type col_stride) {                                    \
    const u##type multiplier = reciprocal >> (64 - 8 * sizeof(type));                           \
    type col = mul_hi((u##type)i, multiplier), row = i - col * rows;                            \
    if (row >= rows) {                                                                          \
      row -= rows;                                                                              \
      col++;                                                                                    \
    }                                                                                           \
    return row * row_stride + col * col_stride;                                                 \
  }
DEFINE_MATRIX_INDEX(int)
DEFINE_MATRIX_INDEX(long)
