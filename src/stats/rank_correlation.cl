// Kernels on a batch of `pair_count` pairs of columns. Unless it says otherwise, each has a
// work-item for every `row` of every `pair`, and its matrices have a column for each pair.
#define PAIR_PARAMETERS long rows, long x_cols, long first_pair, long pair_count, int is_symmetric
#define LOCATE_WORK_ITEM                  \
  const long index = get_global_id(0);    \
  if (index >= rows * pair_count) return; \
  const long pair = (uint)index / (uint)rows, row = index - pair * rows

// As RankStatistic in stats/rank_correlation.h.
enum { SPEARMAN, KENDALL, KENDALL_COVARIANCE };

// The columns of x and y in a pair. Symmetric pairs are in order of their cyclic distance.
INLINE long2 get_pair(long pair, long x_cols, int is_symmetric) {
  const long distance = pair / x_cols, i = pair - distance * x_cols;
  if (!is_symmetric) return (long2)(i, distance);
  return (long2)(i, i + distance - (i + distance >= x_cols ? x_cols : 0));
}
#define PAIR_COLUMNS get_pair(first_pair + pair, x_cols, is_symmetric)

// Where the rows + 1 flags, or their prefix sums, start for side 0 (x) or 1 (y) of a pair.
#define SIDE_OFFSET(side) ((2 * pair + (side)) * (rows + 1))
#define SHARED_COUNT (prefix_sums[SIDE_OFFSET(1)] - prefix_sums[SIDE_OFFSET(0)])

// Whether neither column is missing, in the sorted order of each.
__kernel void flag_shared_rows(PAIR_PARAMETERS, __global const int* x_ranks,
                               __global const int* x_destinations, __global const int* y_ranks,
                               __global const int* y_destinations, __global int* restrict flags) {
  LOCATE_WORK_ITEM;
  const long2 source = PAIR_COLUMNS * rows + row;
  const int is_shared = x_ranks[source.x] != NA_int && y_ranks[source.y] != NA_int;
  flags[SIDE_OFFSET(0) + x_destinations[source.x] - 1] = is_shared;
  flags[SIDE_OFFSET(1) + y_destinations[source.y] - 1] = is_shared;
  if (row == 0) flags[SIDE_OFFSET(0) + rows] = flags[SIDE_OFFSET(1) + rows] = 0;
}

// The count of shared rows with a smaller value, less those with a larger one if `is_centered`,
// which is twice the deviation of the average rank from its mean.
INLINE int get_shared_rank(__global const int* prefix_sums, long rows, int min_rank, int max_rank,
                           int is_centered) {
  const int smaller_count = prefix_sums[min_rank - 1] - prefix_sums[0];
  return is_centered ? smaller_count - (prefix_sums[rows] - prefix_sums[max_rank]) : smaller_count;
}

// get_shared_rank() of both sides, or NA for a row that is not shared.
__kernel void rank_shared_rows(PAIR_PARAMETERS, __global const int* x_min_ranks,
                               __global const int* x_max_ranks, __global const int* y_min_ranks,
                               __global const int* y_max_ranks, __global const int* prefix_sums,
                               int is_centered, __global int* restrict x_ranks,
                               __global int* restrict y_ranks) {
  LOCATE_WORK_ITEM;
  const long2 source = PAIR_COLUMNS * rows + row;
  int2 ranks = NA_int;
  if (x_min_ranks[source.x] != NA_int && y_min_ranks[source.y] != NA_int) {
    ranks.x = get_shared_rank(prefix_sums + SIDE_OFFSET(0), rows, x_min_ranks[source.x],
                              x_max_ranks[source.x], is_centered);
    ranks.y = get_shared_rank(prefix_sums + SIDE_OFFSET(1), rows, y_min_ranks[source.y],
                              y_max_ranks[source.y], is_centered);
  }
  x_ranks[index] = ranks.x;
  y_ranks[index] = ranks.y;
}

// As unsigned, NA is last.
DEFINE_LOWER_BOUND(count_smaller, uint, int, uint)

// The count of rows that precede each one and are not tied with it, where the rows are sorted by x
// and then y. The rank in x is also the row at which its ties start. It zeroes `inversions` too.
__kernel void rank_jointly(PAIR_PARAMETERS, __global const int* x_ranks,
                           __global const uint* y_ranks, __global int* restrict joint_ranks,
                           __global int* restrict inversions) {
  LOCATE_WORK_ITEM;
  const int start = x_ranks[index];
  joint_ranks[index] = start == NA_int ? NA_int
                                       : start + count_smaller(y_ranks + pair * rows + start, 0,
                                                               row - start, y_ranks[index]);
  inversions[index] = 0;
}

// Merges adjacent sorted runs of `width` rows. An element of the second run adds the count of
// larger elements in the first to `inversions`.
__kernel void merge_runs(PAIR_PARAMETERS, long width, __global const uint* source,
                         __global uint* restrict target, __global int* restrict inversions) {
  LOCATE_WORK_ITEM;
  const long offset = row & (width - 1), start = row & -(2 * width);
  const bool is_second = (row & width) != 0;
  const long other_start = is_second ? start : min(start + width, rows);
  const uint value = source[index];
  const int preceding_count = count_smaller(source + pair * rows + other_start, 0,
                                            min(width, rows - other_start), value + is_second);
  target[pair * rows + start + offset + preceding_count] = value;
  if (is_second) inversions[index] += width - preceding_count;
}

// A work-item for each pair. For Spearman's statistic, xx, yy and xy are sums of products of ranks.
// For Kendall's, they count the pairs of rows that differ in x, in y, and in either.
__kernel void store_entries(PAIR_PARAMETERS, __global const int* prefix_sums, __global const T* xx,
                            __global const T* yy, __global const T* xy,
                            __global const T* discordant, int statistic, int is_pairwise,
                            __global T* entries, __global int* has_zero_deviation) {
  const long pair = get_global_id(0);
  if (pair >= pair_count) return;
  const long2 columns = PAIR_COLUMNS;
  // Half-way around the cycle, a symmetric pair occurs twice.
  if (is_symmetric && 2 * (columns.x - columns.y) == x_cols) return;
  const T score =
      statistic == SPEARMAN ? xy[pair] : xx[pair] - xy[pair] + yy[pair] - 2 * discordant[pair];
  T entry = NA;
  if (SHARED_COUNT >= (is_pairwise ? 2 : rows)) {
    if (statistic == KENDALL_COVARIANCE) {
      entry = 2 * score;
    } else if (xx[pair] == 0 || yy[pair] == 0) {
      atomic_or(has_zero_deviation, 1);
    } else {
      const T norm = xx[pair] == yy[pair] ? xx[pair] : sqrt(xx[pair]) * sqrt(yy[pair]);
      entry = clamp(score / norm, (T)-1, (T)1);
    }
  }
  const bool has_unit_diagonal = !is_pairwise && statistic != KENDALL_COVARIANCE;
  if (is_symmetric && columns.x == columns.y && has_unit_diagonal) entry = 1;
  entries[columns.x + columns.y * x_cols] = entry;
  if (is_symmetric) entries[columns.y + columns.x * x_cols] = entry;
}
