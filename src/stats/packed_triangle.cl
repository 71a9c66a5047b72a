// The storage of R's "dist": the strict lower triangle of an n x n matrix, by columns.

// Element (i, j) with i > j has index get_packed_offset(j, n) + i.
INLINE long get_packed_offset(long j, long n) { return j * (2 * n - j - 3) / 2 - 1; }

// Writes the symmetric matrix, with a zero diagonal.
__kernel void unpack_triangle(__global T* restrict matrix, __global const T* restrict packed,
                              long n) {
  const long index = get_global_id(0), i = index % n, j = index / n;
  if (j < n) matrix[index] = i == j ? (T)0 : packed[get_packed_offset(min(i, j), n) + max(i, j)];
}
