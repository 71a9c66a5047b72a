// The operation for scan.cl that counts the TRUE elements of a mask and compacts their indices. NA
// is included if KEEP_NA.
#define IS_COMMUTATIVE 1
#define OUTPUT_START(first, i) (first)
#define OUTPUT_COUNT(first, last, count) ((last) - (first))
#define DROPPED (-1L)

typedef long State;

INLINE long map_element(int mask, long i) {
  return mask == NA_int ? (KEEP_NA ? NA_long : DROPPED) : mask ? i : DROPPED;
}
INLINE State make_identity(void) { return 0; }
INLINE State accumulate(State count, long source_index) {
  return count + (source_index != DROPPED);
}
INLINE State merge(State a, State b) { return a + b; }
INLINE void store_output(__local long* tile, int index, State first, State count,
                         long source_index) {
  if (source_index != DROPPED) tile[count - first - 1] = source_index;
}
