// Evaluates a fused expression into `result`. A work-group of LOCAL_SIZE work-items computes
// LOCAL_SIZE * PER_ITEM consecutive elements.
__kernel void map(__global T* restrict result, long offset, long length, INPUT_PARAMETERS) {
  const long first = (long)get_group_id(0) * (LOCAL_SIZE * PER_ITEM) + get_local_id(0);
#if LOCAL_SIZE == 1
  // On a CPU: a plain loop, which the compiler vectorises.
  const long end = min(first + PER_ITEM, length);
  for (long i = first; i < end; i++) result[offset + i] = READ(i);
#else
  Operands registers[PER_ITEM];
  UNROLL for (int k = 0; k < PER_ITEM; k++)
      SET_OPERANDS(registers[k], FETCH(min(first + k * LOCAL_SIZE, length - 1)));
  UNROLL for (int k = 0; k < PER_ITEM; k++) {
    const T value = COMPUTE(registers[k]);
    if (first + k * LOCAL_SIZE < length) result[offset + first + k * LOCAL_SIZE] = value;
  }
#endif
}
