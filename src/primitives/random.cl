// Random numbers from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Block b of the result
// depends only on the key and on counter + b, so the result is independent of the launch size.
INLINE uint4 philox(uint4 counter, uint2 key) {
  UNROLL for (int round = 0; round < 10; round++) {
    const ulong first = (ulong)0xD2511F53u * counter.x, second = (ulong)0xCD9E8D57u * counter.z;
    counter = (uint4)((uint)(second >> 32) ^ counter.y ^ key.x, (uint)second,
                      (uint)(first >> 32) ^ counter.w ^ key.y, (uint)first);
    key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
  }
  return counter;
}

// Two standard normal values from two uniform ones, after Box and Muller.
INLINE PASTE(T, 2) make_normal_pair(T radius_uniform, T angle_uniform) {
  const T radius = sqrt(-2 * log(radius_uniform));
  return radius * (PASTE(T, 2))(cospi(2 * angle_uniform), sinpi(2 * angle_uniform));
}

// A uniform value is the midpoint of one of 2^23 or 2^52 equal intervals, and so is never 0 or 1.
#if IS_SINGLE
#define BLOCK float4
#define PER_BLOCK 4

INLINE BLOCK make_uniform(uint4 bits) {
  return as_float4(bits >> 9 | 0x3f800000u) - (1 - 0x1p-24f);
}
INLINE BLOCK make_normal(uint4 bits) {
  // All 32 bits, so that the tails reach 6.7.
  const float4 u = convert_float4(bits) * 0x1p-32f + 0x1p-33f;
  return (BLOCK)(make_normal_pair(u.x, u.y), make_normal_pair(u.z, u.w));
}
#else
#define BLOCK double2
#define PER_BLOCK 2

INLINE BLOCK make_uniform(uint4 bits) {
  return as_double2(upsample(bits.even, bits.odd) >> 12 | 0x3ff0000000000000UL) - (1 - 0x1p-53);
}
INLINE BLOCK make_normal(uint4 bits) {
  const double2 u = make_uniform(bits);
  return make_normal_pair(u.x, u.y);
}
#endif

// A work-group of LOCAL_SIZE work-items generates LOCAL_SIZE * PER_ITEM consecutive blocks.
__kernel void generate_random(__global T* result, long length, uint2 key, ulong counter,
                              uint2 stream, T location, T scale) {
  const long first = (long)get_group_id(0) * (LOCAL_SIZE * PER_ITEM) + get_local_id(0);
  UNROLL_ON_GPU(1) for (int k = 0; k < PER_ITEM; k++) {
    const long block = first + k * LOCAL_SIZE, remaining = length - block * PER_BLOCK;
    if (remaining <= 0) return;
    const ulong block_counter = counter + block;
    const uint4 bits =
        philox((uint4)((uint)block_counter, (uint)(block_counter >> 32), stream), key);
    const union {
      BLOCK vector;
      T elements[PER_BLOCK];
    } values = {location + scale * (NORMAL ? make_normal(bits) : make_uniform(bits))};
    if (remaining >= PER_BLOCK) {
      ((__global BLOCK*)result)[block] = values.vector;
    } else {
      UNROLL for (int element = 0; element < PER_BLOCK - 1; element++) {
        if (element < remaining) result[block * PER_BLOCK + element] = values.elements[element];
      }
    }
  }
}
