// The operation for scan.cl that computes the exclusive prefix sum of counts.
#define IS_COMMUTATIVE 1
#define OUTPUT_START(first, i) (i)
#define OUTPUT_COUNT(first, last, count) (count)
#define map_element(count, i) (count)

typedef T State;

INLINE State make_identity(void) { return 0; }
INLINE State merge(State a, State b) { return a + b; }
#define accumulate merge
INLINE void store_output(__local T* tile, int index, State first, State sum, T count) {
  tile[index] = sum - count;
}
