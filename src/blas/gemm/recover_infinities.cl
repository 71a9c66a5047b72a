// Recomputes each element of the complex product c = a b whose parts are both NaN. R multiplies as
// Annex G of the C standard says, which turns some such terms into infinities.
__kernel void recover_infinities(long rows, long cols, long k_count, MATRIX_OF(const T, a),
                                 MATRIX_OF(const T, b), MATRIX(c)) {
  const long row = get_global_id(0) % rows, col = get_global_id(0) / rows;
  if (col >= cols || !F(is_lost)(AT(c, row, col))) return;
  T sum = 0;
  for (long k = 0; k < k_count; k++) {
    sum += F(times)(AT(a, row, k), AT(b, k, col));
    if (F(is_lost)(sum)) return;
  }
  AT(c, row, col) = sum;
}
