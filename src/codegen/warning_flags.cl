// Sets flags[k] for each bit k of `mask` below `count`; see runtime/device/warning_flags.h. Every
// work-item stores the same value, so no atomic operation is needed.
INLINE void set_warning_flags(__global uint* flags, int count, uint mask, uint epoch) {
  UNROLL for (int k = 0; k < count; k++) {
    if (mask >> k & 1) flags[k] = epoch;
  }
}
