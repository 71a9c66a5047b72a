// Unsigned keys with the order of the elements of type T. Elements move unchanged and their keys
// are recomputed on demand, so a sort preserves -0, NA and NaN.
#if IS_FLOATING && !IS_SINGLE
#define KEY ulong
#define SIGNED_KEY long
#else
#define KEY uint
#define SIGNED_KEY int
#endif
#define KEY_BITS (8 * sizeof(KEY))
#define SIGN_BIT ((KEY)1 << (KEY_BITS - 1))

// `x` must not be missing. Negating the magnitude, rather than inverting it, makes -0 equal to 0
// and keeps the trailing zero bits of round numbers, which then need no pass.
INLINE KEY to_ordered_key(T x, int decreasing) {
  const KEY bits = PASTE(as_, KEY)(x);
#if IS_FLOATING
  const KEY negate = PASTE(as_, SIGNED_KEY)(bits ^ (decreasing ? SIGN_BIT : 0)) >> (KEY_BITS - 1);
  return ((bits & ~SIGN_BIT) ^ negate) - negate + SIGN_BIT;
#else
  return (decreasing ? -bits : bits) + SIGN_BIT;
#endif
}

#define KEY_PARAMETERS int decreasing, ulong min_key, ulong missing_key
#define KEY_OF(x) (is_missing(x) ? (KEY)missing_key : to_ordered_key(x, decreasing) - (KEY)min_key)

// Finds which bits of the keys can differ. `summary` starts at 0, and algorithms/radix_sort.cpp
// reads it.
enum { MAX_HIGH_WORD, INVERTED_MIN_HIGH_WORD, LOW_BITS, HIGH_BITS, MISSING, MISSING_CARRY };

__kernel void find_key_range(__global uint* summary, __global const T* values, long length,
                             long block_length, int decreasing) {
  __local uint shared[MISSING_CARRY];
  const int local_id = get_local_id(0);
  for (int k = local_id; k < MISSING_CARRY; k += LOCAL_SIZE) shared[k] = 0;
  LOCAL_BARRIER;
  const long start = get_group_id(0) * block_length;
  const int count = min(block_length, length - start);
  uint max_word = 0, inverted_min_word = 0, missing_count = 0;
  ulong bits = 0;
  UNROLL_ON_GPU(8) for (int index = local_id; index < count; index += LOCAL_SIZE) {
    const T x = values[start + index];
    const KEY valid_mask = is_missing(x) ? 0 : ~(KEY)0, key = to_ordered_key(x, decreasing);
    max_word = max(max_word, (uint)((key & valid_mask) >> (KEY_BITS - 32)));
    inverted_min_word = max(inverted_min_word, (uint)((~key & valid_mask) >> (KEY_BITS - 32)));
    bits |= key & valid_mask;
    missing_count += !valid_mask;
  }
  atomic_max(shared + MAX_HIGH_WORD, max_word);
  atomic_max(shared + INVERTED_MIN_HIGH_WORD, inverted_min_word);
  atomic_or(shared + LOW_BITS, (uint)bits);
  atomic_or(shared + HIGH_BITS, (uint)(bits >> 32));
  atomic_add(shared + MISSING, missing_count);
  LOCAL_BARRIER;
  if (local_id != 0) return;
  for (int k = MAX_HIGH_WORD; k < LOW_BITS; k++) atomic_max(summary + k, shared[k]);
  for (int k = LOW_BITS; k < MISSING; k++) atomic_or(summary + k, shared[k]);
  if (atomic_add(summary + MISSING, shared[MISSING]) > ~shared[MISSING]) {
    atomic_inc(summary + MISSING_CARRY);
  }
}
