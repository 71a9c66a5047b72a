// Packs a logical input into words of 32 bits, and counts the bits of each. NA counts as TRUE.
#define PADDED(i) ((i) + (i) / 32 * 4)

__kernel void pack_mask(__global uint* words, __global long* bit_counts, long word_count,
                        long length, INPUT_PARAMETERS) {
  __local uchar flags[PADDED(32 * LOCAL_SIZE)];
  const int local_id = get_local_id(0);
  const long first = (long)get_group_id(0) * 32 * LOCAL_SIZE;
  UNROLL_ON_GPU(8) for (int k = 0; k < 32; k++) {
    const int i = k * LOCAL_SIZE + local_id;
    const bool is_set = READ(min(first + i, length - 1)) != 0;
    flags[PADDED(i)] = is_set && first + i < length;
  }
  LOCAL_BARRIER;
  uint word = 0;
  for (int k = 0; k < 32; k++) word |= (uint)flags[PADDED(32 * local_id) + k] << k;
  if ((long)get_global_id(0) >= word_count) return;
  words[get_global_id(0)] = word;
  bit_counts[get_global_id(0)] = popcount(word);
}
