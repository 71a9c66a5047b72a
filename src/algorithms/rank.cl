// Ranks from sorted columns. Each work-item handles `elements_per_item` consecutive elements, and
// finds the ends of each run of ties by exponential search.
#if RANK_BYTES == 8
#define RANK double
#elif RANK_IS_FLOATING
#define RANK float
#else
#define RANK int
#endif

// As TiesMethod in algorithms/rank.h.
enum { TIES_AVERAGE, TIES_FIRST, TIES_LAST, TIES_MIN, TIES_MAX };

INLINE bool are_tied(T a, T b) {
#if IS_COMPLEX
  return all(a == b);
#else
  return a == b;
#endif
}

// How many of the next `max_count` elements in `direction` equal this one.
INLINE long count_adjacent_ties(__global const T* element, long direction, long max_count) {
  const T value = *element;
  long tie_count = 0, step = 1;
  for (; tie_count + step <= max_count && are_tied(value, element[direction * (tie_count + step)]);
       step *= 2) {
    tie_count += step;
  }
  for (step /= 2; step > 0; step /= 2) {
    if (tie_count + step <= max_count && are_tied(value, element[direction * (tie_count + step)]))
      tie_count += step;
  }
  return tie_count;
}

__kernel void rank_sorted(__global RANK* ranks, __global const T* sorted,
                          __global const INDEX_TYPE* indices, long rows, long length,
                          int elements_per_item, int ties, int keep_missing) {
  long i = get_global_id(0) * elements_per_item, row = i % rows;
  long first = 0, last = -1;  // the rows of the run
  for (const long end = min(i + elements_per_item, length); i < end; i++, row++) {
    if (row == rows) {
      row = 0;
      last = -1;
    }
    const bool missing = is_missing(sorted[i]);
    if (missing || ties == TIES_FIRST) {
      first = last = row;
    } else if (row > last) {
      first = row - count_adjacent_ties(sorted + i, -1, row);
      last = row + count_adjacent_ties(sorted + i, 1, rows - 1 - row);
    }
    const long rank_index = ties == TIES_LAST  ? first + last - row
                            : ties == TIES_MAX ? last
                                               : first;
    const RANK rank = ties == TIES_AVERAGE ? (RANK)(first + last + 2) / 2 : (RANK)(rank_index + 1);
    ranks[indices[i]] = missing && keep_missing ? PASTE(NA_, RANK) : rank;
  }
}
