// Sets flags[k] if any subscript is of kind k; the kinds are the members of IndexSummary in
// algorithms/subscript.h. A work-group handles LOCAL_SIZE * PER_ITEM consecutive subscripts.
__kernel void summarize_indices(__global int* flags, long extent, long count, INPUT_PARAMETERS) {
  const long first = (long)get_group_id(0) * (LOCAL_SIZE * PER_ITEM) + get_local_id(0);
  const long end = min(first + LOCAL_SIZE * PER_ITEM, count);
  int kinds = 0;
  for (long k = first; k < end; k += LOCAL_SIZE) {
    const long subscript = READ(k);
    kinds |= subscript == NA ? 1 : subscript < 0 ? 2 : subscript == 0 ? 4 : 8;
    if (subscript > extent) kinds |= 16;
    if (k > 0 && READ(k - 1) >= subscript) kinds |= 32;
  }
  for (int kind = 0; kind < 6; kind++) {
    if (kinds >> kind & 1) flags[kind] = 1;
  }
}
