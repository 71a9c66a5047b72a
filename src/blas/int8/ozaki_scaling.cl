// The statistics from which the Ozaki scheme scales its operands. See blas/int8/ozaki_scaling.cpp.

// Describes some elements of a row. Their sum of squares is at most
// squares * 4^(max_exponent - BIAS), they are multiples of 2^lowest_bit, and `special_code` is
// HAS_INFINITY or above if one is not finite.
typedef struct {
  int max_exponent;
  float squares;
  int lowest_bit, special_code;
} RowSummary;

#define EMPTY_SUMMARY \
  { 0, 0, INT_MAX, 0 }
#define BATCH (32 / (int)sizeof(T))

// The biased exponent and 20 bits of the fraction.
INLINE int get_high_bits(T x) { return get_abs_bits(x) >> (FRACTION_BITS - 20); }

// The value of `high_bits` over 2^(max_exponent - BIAS). It overestimates subnormal numbers.
INLINE float normalize_high_bits(int high_bits, int max_exponent) {
  return as_float(max(high_bits - (max_exponent - 127) * (1 << 20), 0) << 3);
}

INLINE float rescale_squares(const RowSummary* summary, int max_exponent) {
  const float factor = normalize_high_bits(summary->max_exponent << 20, max_exponent);
  return summary->squares * factor * factor;
}

INLINE int count_trailing_zeros(BITS significand) {
  const bool high = !IS_SINGLE && (uint)significand == 0;
  const uint word = high ? (ulong)significand >> 32 : significand;
  return 32 * high + popcount(~word & (word - 1));
}

INLINE void add_batch(RowSummary* summary, __global const T* x, long stride, int count) {
  T values[BATCH];
  UNROLL for (int e = 0; e < BATCH; e++, x += stride) values[e] = e < count ? *x : 0;
  int max_exponent = summary->max_exponent << 20;
  UNROLL for (int e = 0; e < BATCH; e++) max_exponent = max(max_exponent, get_high_bits(values[e]));
  max_exponent >>= 20;
  float squares = 0;
  UNROLL for (int e = 0; e < BATCH; e++) {
    const float abs_value = normalize_high_bits(get_high_bits(values[e]), max_exponent);
    const FloatParts parts = decompose_float(values[e]);
    const int lowest_bit = parts.exponent + count_trailing_zeros(parts.significand);
    squares = fma(abs_value, abs_value, squares);
    summary->lowest_bit = min(summary->lowest_bit, parts.significand == 0 ? INT_MAX : lowest_bit);
  }
  summary->squares = rescale_squares(summary, max_exponent) + squares;
  summary->max_exponent = max_exponent;
  if (max_exponent <= 2 * BIAS) return;
  UNROLL for (int e = 0; e < BATCH; e++) {
    const T v = values[e];
    const int code = IS_NA(v) ? HAS_NA : isnan(v) ? HAS_NAN : isinf(v) ? HAS_INFINITY : 0;
    summary->special_code = max(summary->special_code, code);
  }
}

// The elements of each row are interleaved among `lane_count` work-items. The kernel also
// initializes the two `statistics` that the later kernels update for this operand.
__kernel REQUIRE_LOCAL_SIZE(LOCAL_SIZE) void summarize_rows(MATRIX_OF(const T, x), long row_count,
                                                            long k, int lane_count,
                                                            __global RowSummary* summaries,
                                                            __global int* statistics, int operand) {
  const long global_id = get_global_id(0);
  if (global_id == 0) {
    statistics[0] = INT_MAX;
    statistics[operand] = 0;
  }
  if (global_id >= row_count * lane_count) return;
  const bool k_major = x_row_stride != 1 + INTERLEAVED;
  const long row = k_major ? global_id / lane_count : global_id % row_count;
  const int lane = k_major ? global_id % lane_count : global_id / row_count;
  const long stride = lane_count * x_col_stride;
  x = &AT(x, row, 0) + get_k_offset(lane, x_col_stride, 0);
  RowSummary summary = EMPTY_SUMMARY;
  int remaining = (uint)(k - lane + lane_count - 1) / (uint)lane_count;
  for (; remaining >= BATCH; remaining -= BATCH, x += BATCH * stride)
    add_batch(&summary, x, stride, BATCH);
  if (remaining > 0) add_batch(&summary, x, stride, remaining);
  summaries[row + lane * row_count] = summary;
}

// Computes each row's scale, and raises statistics[operand] to the bits that represent it exactly.
__kernel REQUIRE_LOCAL_SIZE(LOCAL_SIZE) void compute_row_scales(
    long row_count, int lane_count, __global const RowSummary* summaries, __global int* scales,
    volatile __global int* statistics, int operand) {
  const long row = get_global_id(0);
  if (row >= row_count) return;
  RowSummary total = EMPTY_SUMMARY;
  _Pragma("unroll 16") for (int lane = 0; lane < lane_count; lane++) {
    const RowSummary partial = summaries[row + lane * row_count];
    const int max_exponent = max(total.max_exponent, partial.max_exponent);
    total.squares = rescale_squares(&total, max_exponent) + rescale_squares(&partial, max_exponent);
    total.max_exponent = max_exponent;
    total.lowest_bit = min(total.lowest_bit, partial.lowest_bit);
    total.special_code = max(total.special_code, partial.special_code);
  }
  // The margin covers the truncation to the high bits and the rounding of these sums.
  const int squares_bits = (as_int(total.squares * (1 + 0x1p-6f)) >> 23) - 126;
  const int scale = total.special_code != 0 ? total.special_code
                    : total.lowest_bit == INT_MAX
                        ? ALL_ZERO
                        : total.max_exponent - BIAS + (squares_bits + 1) / 2;
  scales[row] = scale;
  const int bits = scale < ALL_ZERO        ? scale - total.lowest_bit
                   : scale == HAS_INFINITY ? INT_MAX
                                           : 0;
  if (bits > 0) atomic_max(statistics + operand, bits);
}

// An int8 operand of |x| 2^(bits - scale), rounded down, for a sample of the steps. Rows that need
// no accuracy check get the largest value, so that they never yield the minimum sum.
__kernel REQUIRE_LOCAL_SIZE(LOCAL_SIZE) void pack_magnitudes(PACKING_PARAMETERS, uint total_steps,
                                                             int bits) {
  T values[CHUNK];
  const int scale = LOAD_CHUNK(values, total_steps);
  uint bytes[CHUNK];
  UNROLL for (int e = 0; e < CHUNK; e++) {
    const FloatParts parts = decompose_float(values[e]);
    const int right_shift = clamp(scale - bits - parts.exponent, 0, FRACTION_BITS + 1);
    bytes[e] = scale < ALL_ZERO ? min(parts.significand >> right_shift, (BITS)127) : 127;
  }
  packed[get_global_id(0)] = pack_chunk(bytes);
}
