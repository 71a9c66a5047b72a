// Assigns each row of `x` to the first of its nearest centers, and stores its squared distance.
// `centers` is column-major, with `block_count` blocks of 8 rows; a row of NaN is never nearest. A
// row that changes its cluster stores `iteration` in `last_change`. With a negative `iteration`,
// every row keeps its cluster.
#define T8 PASTE(T, 8)

__kernel void assign_clusters(__global int* restrict clusters, __global T* restrict distances,
                              __global int* restrict last_change, __global const T* restrict x,
                              long rows, int cols, __global const T8* restrict centers,
                              int block_count, int iteration) {
  const long row = get_global_id(0);
  if (row >= rows) return;
  const int previous = iteration == 0 ? -1 : clusters[row];
  const int end_block = iteration < 0 ? previous / 8 + 1 : block_count;
  T min_distance = INFINITY;
  int nearest = 0;
  for (int block = iteration < 0 ? previous / 8 : 0; block < end_block; block++) {
    T8 sums = 0;
    UNROLL_ON_GPU(4) for (long col = 0; col < cols; col++) {
      const T8 differences = x[row + col * rows] - centers[block + col * block_count];
      sums += differences * differences;
    }
    const T block_distances[8] = {sums.s0, sums.s1, sums.s2, sums.s3,
                                  sums.s4, sums.s5, sums.s6, sums.s7};
    UNROLL for (int i = 0; i < 8; i++) {
      if (iteration < 0 ? 8 * block + i == previous : block_distances[i] < min_distance) {
        min_distance = block_distances[i];
        nearest = 8 * block + i;
      }
    }
  }
  distances[row] = min_distance;
  if (nearest != previous) {
    clusters[row] = nearest;
    *last_change = iteration;
  }
}
