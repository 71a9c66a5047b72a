// Shared by the kernels that compute c = alpha a b + beta c.

// The leading parameters of each such kernel. `b` is passed transposed, so `a` is m x k and `b` is
// n x k. Under split-K, the work-groups of split s (grid axis 1) sum k indices from s * k_per_split
// on, into c + s * split_stride. `fill_mode` is 1 for the lower triangle of `c`, -1 for the upper
// and 0 for the full matrix. A conjugated `a` is expressed by conjugating the whole sum.
#define GEMM_PARAMETERS                                                                        \
  long m, long n, long k, long k_per_split, long split_stride, int fill_mode, int conjugate_b, \
      int conjugate_sum, T alpha, MATRIX_OF(const T, a), MATRIX_OF(const T, b), T beta, MATRIX(c)

// Left to itself, Intel's compiler may select wider sub-groups, which have fewer registers per
// lane.
#if INTEL_SUB_GROUP_SIZE
#define REQUIRE_SUB_GROUP_SIZE __attribute__((intel_reqd_sub_group_size(INTEL_SUB_GROUP_SIZE)))
#else
#define REQUIRE_SUB_GROUP_SIZE
#endif
#define REQUIRE_LOCAL_SIZE(local_size) \
  __attribute__((reqd_work_group_size(local_size, 1, 1))) REQUIRE_SUB_GROUP_SIZE
#define LOCAL_ID ((uint)get_local_id(0))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))

#define ZERO from_real(0)

// A real factor scales each component of a complex number separately, so that 1 * Inf stays Inf.
#if IS_COMPLEX
INLINE bool is_zero(T x) { return x.x == 0 && x.y == 0; }
INLINE T scale_by(T factor, T x) { return factor.y == 0 ? factor.x * x : multiply(factor, x); }
#else
INLINE bool is_zero(T x) { return x == 0; }
INLINE T scale_by(T factor, T x) { return factor * x; }
#endif

INLINE T conjugate_if(int condition, T x) { return condition ? conjugate(x) : x; }

// *target = value + beta * *target. If beta is 0, *target is not read.
INLINE void store_with_beta(__global T* target, T value, T beta) {
  *target = is_zero(beta) ? value : value + scale_by(beta, *target);
}
