// The constructs that drivers have miscompiled, or that every other kernel depends on. Each
// work-item writes one result for each check, in the order of device_self_test.cpp.
#if HAS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

typedef struct {
  uint first, second;
} Pair;

// `one` is 1, which the compiler cannot know.
__kernel void run_self_test(__global uint* results, __global uint* counter, uint one,
                            uint iteration_count) {
  __local uint shared[MAX_LOCAL_SIZE], local_counter;
  const uint id = get_local_id(0), local_size = get_local_size(0);
  results += (get_group_id(0) * local_size + id) * CHECK_COUNT;

  Pair pairs[8];
  _Pragma("unroll") for (uint k = 0; k < 8; k++) {
    pairs[k].first = id + k * one;
    pairs[k].second = k * k;
  }
  uint sum = 0;
  for (uint k = 0; k < 8 * one; k++) sum += pairs[(k + id) % 8].first + pairs[k].second;
  *results++ = sum;

  shared[id] = id * one;
  if (id == 0) local_counter = 0;
  for (uint distance = local_size / 2; distance > 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < distance) shared[id] += shared[id + distance];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  *results++ = shared[0];

  atomic_add(&local_counter, id);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(counter, local_counter);
  *results++ = local_counter;

  const ulong wide = ((ulong)one << 40) + id;
  *results++ = mul_hi(wide, wide) + (wide * 3 / (3 * one) - ((ulong)one << 40));

  const float x = id + one;
  *results++ = isnan((x - x) / (x - x)) ? (uint)fma(x, x, x + 0.5f) : 0;
#if HAS_DOUBLE
  const double large = 0x1p40 * one;
  *results++ = (uint)(fma((double)x, (double)x, large) - large);
#else
  *results++ = 0;
#endif

  *results++ = get_global_offset(0) + 10 * get_global_offset(1) + 100 * get_global_offset(2);

  uint state = one;
  for (uint k = 0; k < (id == 0 ? iteration_count : 0); k++)
    state = (state ^ state >> 15) * 69069 + k;
  *results = state;
}
