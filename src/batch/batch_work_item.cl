// Tiny systems with one right-hand side on a GPU. A work-item keeps a whole member of order ORDER
// in its registers, so there is no communication, and a row swap is a select between registers.
#define RHS_COUNT (1 + PROBE_COUNT)
#define FOR_UNROLLED(i, first, end) UNROLL for (int i = (first); i < (end); i++)

// Members of even order are aligned, which allows vector loads.
typedef struct {
  T elements[ORDER][ORDER];
} __attribute__((aligned(ORDER % 2 == 0 ? 16 : sizeof(T)))) Member;

// Overwrites the last RHS_COUNT columns with their solutions. Returns whether a pivot was zero.
INLINE bool solve_columns(T w[ORDER + RHS_COUNT][ORDER]) {
  bool has_zero_pivot = false;
  FOR_UNROLLED(k, 0, ORDER) {
    // Moves the largest element of column k to row k.
    FOR_UNROLLED(i, 1, ORDER) {
      if (i <= k) continue;
      const bool swaps = fabs(w[k][i]) > fabs(w[k][k]);
      FOR_UNROLLED(j, 0, ORDER + RHS_COUNT) {
        if (j < k) continue;
        const T upper = w[j][k];
        w[j][k] = swaps ? w[j][i] : upper;
        w[j][i] = swaps ? upper : w[j][i];
      }
    }
    has_zero_pivot |= w[k][k] == 0;
    FOR_UNROLLED(i, 1, ORDER) {
      if (i <= k) continue;
      const T multiplier = w[k][i] / w[k][k];
      FOR_UNROLLED(j, 1, ORDER + RHS_COUNT) if (j > k) w[j][i] = fma(-multiplier, w[j][k], w[j][i]);
    }
  }
  FOR_UNROLLED(iteration, 0, ORDER) {
    const int k = ORDER - 1 - iteration;
    const T scale = 1 / w[k][k];
    FOR_UNROLLED(j, ORDER, ORDER + RHS_COUNT) {
      w[j][k] *= scale;
      FOR_UNROLLED(i, 0, ORDER) if (i < k) w[j][i] = fma(-w[k][i], w[j][k], w[j][i]);
    }
  }
  return has_zero_pivot;
}

INLINE T compute_one_norm(T w[ORDER + RHS_COUNT][ORDER], const int first, const int end) {
  T largest = 0;
  FOR_UNROLLED(j, 0, ORDER + RHS_COUNT) {
    T sum = 0;
    FOR_UNROLLED(i, 0, ORDER) sum += fabs(w[j][i]);
    if (j >= first && j < end) largest = fmax(largest, replace_nan_by_infinity(sum));
  }
  return largest;
}

GROUP_KERNEL solve(long count, int n, BATCH_PARAMETERS(a), BATCH_PARAMETERS(b), int rhs_count,
                   T tol, __global T* restrict x, STATUS_PARAMETERS) {
  const long member = get_global_id(0);
  if (member >= count) return;
  x += member * ORDER;

  // After b and the probes, an UNDECIDED member is solved for the columns of the identity.
  int status = UNDECIDED;
  T inverse_norm = 0;
  _Pragma("unroll 1") for (int first = -RHS_COUNT; status == UNDECIDED; first += RHS_COUNT) {
    // `rhs_count` is 1. The compiler cannot prove that, and so keeps no copy of the member between
    // passes.
    const long member_index = member + first * (rhs_count - 1);
    __global const Member* input = (__global const Member*)(a + member_index * a_stride);
    T w[ORDER + RHS_COUNT][ORDER];
    FOR_UNROLLED(j, 0, ORDER) FOR_UNROLLED(i, 0, ORDER) w[j][i] = input->elements[j][i];
    FOR_UNROLLED(j, 0, RHS_COUNT) FOR_UNROLLED(i, 0, ORDER) {
      w[ORDER + j][i] = first >= 0 ? i == first + j
                        : j == 0   ? b[member_index * b_stride + i]
                                   : get_probe(i, j - 1);
    }
    const T norm = compute_one_norm(w, 0, ORDER);
    const bool has_zero_pivot = solve_columns(w);
    const T probe_norm = compute_one_norm(w, ORDER + 1, ORDER + RHS_COUNT);
    if (first < 0) {
      status = classify_system(norm, has_zero_pivot, probe_norm, false, tol);
      FOR_UNROLLED(i, 0, ORDER) x[i] = w[ORDER][i];
    } else {
      inverse_norm = fmax(inverse_norm, fmax(probe_norm, compute_one_norm(w, ORDER, ORDER + 1)));
      if (first + RHS_COUNT >= ORDER)
        status = classify_system(norm, false, inverse_norm, true, tol);
    }
  }
  if (status != STATUS_OK) FOR_UNROLLED(i, 0, ORDER) x[i] = NA;
  WRITE_STATUS(member, status);
}
