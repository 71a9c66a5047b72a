// Defines name(sorted, low, high, bound): the first index from `low` to `high` whose element is not
// below `bound`. The search stays in bounds even if the array is not sorted.
#define DEFINE_LOWER_BOUND(name, type, index_type, bound_type)                         \
  INLINE index_type name(const __global type* sorted, index_type low, index_type high, \
                         bound_type bound) {                                           \
    while (low < high) {                                                               \
      const index_type middle = low + (high - low) / 2;                                \
      if (sorted[middle] < bound) {                                                    \
        low = middle + 1;                                                              \
      } else {                                                                         \
        high = middle;                                                                 \
      }                                                                                \
    }                                                                                  \
    return low;                                                                        \
  }
