// Kernels of cov() and cor() that run before and after the matrix products.

// Declares this work-item's entry (i, j) of a `rows` x `cols` result.
#define DECLARE_ENTRY                  \
  const long entry = get_global_id(0); \
  if (entry >= rows * cols) return;    \
  const long i = entry % rows, j = entry / rows;

// The bits of flag[0].
#define ZERO_DEVIATION 1
#define INACCURATE_SUMS 2
#define LARGE_MEAN 4
#define EXTREME_DEVIATION 8

// Sums of products stay in range while the variances lie between this and its reciprocal.
#define MIN_VARIANCE BY_PRECISION(0x1p-80f, 0x1p-900)

INLINE T unscale(T covariance, T x_scale, T y_scale) {
  return ldexp(covariance, -CLAMPED_EXPONENT(x_scale) - CLAMPED_EXPONENT(y_scale));
}

// Splits the results of Reduction::moments, and flags columns that need scaling or centring.
__kernel void summarize_columns(long cols, __global const T* moments, __global T* means,
                                __global T* variances, __global T* scales, __global int* flag) {
  const long col = get_global_id(0);
  if (col >= cols) return;
  const T mean = moments[col], variance = moments[2 * cols + col],
          standard_deviation = moments[3 * cols + col];
  means[col] = mean;
  variances[col] = variance;
  scales[col] = standard_deviation > 0 ? get_scale_factor(standard_deviation) : 1;
  if (standard_deviation > 0 && (variance < MIN_VARIANCE || variance > 1 / MIN_VARIANCE)) {
    atomic_or(flag, EXTREME_DEVIATION);
  } else if (variance == 0) {
    atomic_or(flag, ZERO_DEVIATION);
  } else if (mean * mean > 4 * variance) {  // three bits or more would cancel
    atomic_or(flag, LARGE_MEAN);
  }
}

// Either `x_scales` or `y_scales` may be null.
__kernel void undo_scales(long rows, long cols, __global const T* x_scales,
                          __global const T* y_scales, __global T* covariances) {
  DECLARE_ENTRY
  const T value = covariances[entry];
  if (isnan(value)) return;
  covariances[entry] = unscale(value, x_scales ? x_scales[i] : 1, y_scales ? y_scales[j] : 1);
}

// Estimates each column's mean from evenly spaced rows. The centre is exact for a constant column.
// It is 0, which saves the subtractions, if the mean is small relative to the standard deviation.
__kernel void estimate_centers(long rows, long cols, MATRIX_OF(const T, x), __global T* centers,
                               __global int* flag) {
  const long col = get_global_id(0), step = rows / SAMPLE_COUNT;
  if (col == 0) *flag = 0;
  if (col >= cols) return;
  const T first = AT(x, 0, col);
  T sum = 0, squares = 0;
  _Pragma("unroll 16") for (int k = 0; k < SAMPLE_COUNT; k++) {
    const T deviation = AT(x, k * step, col) - first;
    sum += deviation;
    squares += deviation * deviation;
  }
  const T mean = first + sum / SAMPLE_COUNT,
          variance = (squares - sum * sum / SAMPLE_COUNT) / SAMPLE_COUNT;
  centers[col] = 2 * mean * mean < variance ? 0 : mean;
}

// Each column's mean and variance about its centre, from the result of
// compute_centered_crossprod().
__kernel void compute_shifted_moments(long count, long cols, __global const T* products,
                                      __global T* means, __global T* variances,
                                      __global int* flag) {
  const long col = get_global_id(0);
  if (col >= cols) return;
  const T squares = products[col + col * cols], sum = products[col + cols * cols];
  const T mean = sum / count, cancelled = sum * mean;
  bool is_inaccurate = !(isfinite(squares) && cancelled <= 0.75f * squares);
  if (squares < MIN_VARIANCE * count) {
    // The products of a constant column are all 0.
    _Pragma("unroll 16") for (long k = 0; k <= cols; k++) is_inaccurate |=
        products[col + k * cols] != 0;
  }
  if (is_inaccurate) atomic_or(flag, INACCURATE_SUMS);
  means[col] = mean;
  variances[col] = (squares - cancelled) / (count - 1);
}

INLINE T compute_correlation(T covariance, T x_deviation, T y_deviation, __global int* flag) {
  if (x_deviation == 0 || y_deviation == 0) {
    atomic_or(flag, ZERO_DEVIATION);
    return NA;
  }
  const T r = covariance / (x_deviation * y_deviation);
  return r > 1 ? 1 : r < -1 ? -1 : r;
}

// `products` is the cross product of columns with means `x_means` and `y_means`.
__kernel void finalize_complete(long rows, long cols, long count, int correlate, int symmetric,
                                int unit_diagonal, __global const T* x_means,
                                __global const T* x_variances, __global const T* y_means,
                                __global const T* y_variances, __global T* products,
                                __global int* flag) {
  DECLARE_ENTRY
  const T x_variance = x_variances[i], y_variance = y_variances[j];
  T value = (products[entry] - x_means[i] * y_means[j] * count) / (count - 1);
  if (x_variance == 0 || y_variance == 0) value = 0;
  if (isnan(x_variance) || isnan(y_variance)) {
    value = x_variance + y_variance;
  } else if (correlate) {
    value = compute_correlation(value, sqrt(x_variance), sqrt(y_variance), flag);
  }
  if (symmetric && i == j)
    value = !correlate ? x_variance : unit_diagonal || !isnan(value) ? 1 : value;
  products[entry] = count < 2 ? NA : value;
}

// Sums over the rows where neither column is missing.
typedef struct {
  T count, x, y, xx, yy, xy;
} PairSums;

// The scale factor for x over the rows where y is not missing.
INLINE T compute_pair_scale(__global const T* x, __global const T* y, long n) {
  T largest = 0;
  for (long k = 0; k < n; k++) largest = isnan(y[k]) ? largest : fmax(largest, fabs(x[k]));
  return largest > 0 ? get_scale_factor(largest) : 1;
}

// Whether a sum of squares suffers little cancellation and is well inside the range of T.
INLINE bool is_accurate(T sum, T squares, T count) {
  return sum * sum < 0.75f * count * squares && squares >= MIN_VARIANCE * count &&
         squares <= REAL_MAX / 2;
}

INLINE PairSums compute_shifted_sums(T x_center, T y_center, T x_scale, T y_scale,
                                     __global const T* x, __global const T* y, long n) {
  PairSums sums = {0}, errors = {0};
  long count = 0;
  for (long k = 0; k < n; k++) {
    if (isnan(x[k]) || isnan(y[k])) continue;
    const T dx = fma(x[k], x_scale, -x_center), dy = fma(y[k], y_scale, -y_center);
    count++;
    ADD_COMPENSATED(T, sums.x, errors.x, dx)
    ADD_COMPENSATED(T, sums.y, errors.y, dy)
    ADD_COMPENSATED(T, sums.xx, errors.xx, dx * dx)
    ADD_COMPENSATED(T, sums.yy, errors.yy, dy * dy)
    ADD_COMPENSATED(T, sums.xy, errors.xy, dx * dy)
  }
  const PairSums total = {count,
                          sums.x + errors.x,
                          sums.y + errors.y,
                          sums.xx + errors.xx,
                          sums.yy + errors.yy,
                          sums.xy + errors.xy};
  return total;
}

// The sums come from matrix products about each column's mean. If a pair's complete rows lie far
// from that mean, or are huge or tiny, the pair is summed again about their own mean.
__kernel void finalize_pairwise(long rows, long cols, long n, int correlate, __global const T* x,
                                __global const T* y, __global const T* counts,
                                __global const T* x_sums, __global const T* y_sums,
                                __global const T* x_squares, __global const T* y_squares,
                                __global const T* products, __global T* result,
                                __global int* flag) {
  DECLARE_ENTRY
  PairSums s = {counts[entry],    x_sums[entry],    y_sums[entry],
                x_squares[entry], y_squares[entry], products[entry]};
  if (s.count < 2) {
    result[entry] = NA;
    return;
  }
  T x_scale = 1, y_scale = 1;
  if (!(is_accurate(s.x, s.xx, s.count) && is_accurate(s.y, s.yy, s.count) && isfinite(s.xy))) {
    x += i * n, y += j * n;
    x_scale = compute_pair_scale(x, y, n), y_scale = compute_pair_scale(y, x, n);
    T x_center = 0, y_center = 0;
    // The second pass makes the centre of a constant column exact, so that its variance is 0.
    for (int pass = 0; pass < 3; pass++) {
      s = compute_shifted_sums(x_center, y_center, x_scale, y_scale, x, y, n);
      x_center += s.x / s.count;
      y_center += s.y / s.count;
    }
  }
  const T xy = s.xy - s.x * s.y / s.count;
  const T xx = s.xx - s.x * s.x / s.count, yy = s.yy - s.y * s.y / s.count;
  result[entry] = correlate ? compute_correlation(xy, sqrt(xx), sqrt(yy), flag)
                            : unscale(xy / (s.count - 1), x_scale, y_scale);
}
