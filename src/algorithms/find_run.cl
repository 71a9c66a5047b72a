DEFINE_LOWER_BOUND(search_ends, long, long, long)

// Run-length decoding: runs[i] is the first run whose end, in the sorted `ends`, is greater than i.
__kernel void find_run(__global const long* ends, long run_count, __global long* runs, long count) {
  const long i = get_global_id(0);
  if (i < count) runs[i] = search_ends(ends, 0, run_count - 1, i + 1);
}
