// Small members on a GPU. A sub-group of LANES work-items shares one, and each lane keeps a row or
// a column of up to ORDER elements in its registers. Every elimination step shifts those down by
// one, so the leading element is always at index 0: the steps are a loop, and the order is an
// argument.
//
// The columns of a matrix are contiguous. RHS_BLOCK_WIDTH right-hand sides are solved at a time.
// COMPUTE_CAPABILITY is that of an NVIDIA GPU, or 0.
#define MEMBERS_PER_GROUP (LOCAL_SIZE / LANES)
#define PITCH (ORDER + 1)
#define ROW_BUFFER_QUADS ((LANES > RHS_BLOCK_WIDTH ? LANES : RHS_BLOCK_WIDTH) / 4)

#if COMPUTE_CAPABILITY >= 70 && LANES <= 32
#define BARRIER __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory")
#else
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#endif

// Aligned, so that the compiler vectorizes loads and stores. Oclgrind cannot track vector types
// here.
typedef struct {
  T elements[4];
} __attribute__((aligned(16))) Quad;
typedef struct {
  uint elements[4];
} __attribute__((aligned(16))) KeyQuad;
#define QUAD_AT(quads, j) (quads)[(uint)(j) / 4].elements[(uint)(j) % 4]

typedef struct {
  __local T* tile;            // the member, column-major
  __local Quad* row_buffers;  // two, used alternately, so that a step needs one barrier
  __local KeyQuad* keys;
  long member;
  int lane, n;
  bool has_row;        // whether lane < n
  bool writes_result;  // has_row, and the member exists
} SubGroup;

// Surplus lanes repeat the last member, since they must reach every barrier.
#define DECLARE_SUB_GROUP                                                       \
  __local T tiles[MEMBERS_PER_GROUP][ORDER * PITCH];                            \
  __local Quad row_buffers[MEMBERS_PER_GROUP][2 * ROW_BUFFER_QUADS + 1];        \
  __local KeyQuad keys[MEMBERS_PER_GROUP][LANES / 4];                           \
  const uint sub_group_id = (uint)get_local_id(0) / LANES;                      \
  const int lane = (uint)get_local_id(0) % LANES;                               \
  const long member = (long)get_group_id(0) * MEMBERS_PER_GROUP + sub_group_id; \
  const SubGroup sub_group = {tiles[sub_group_id],                              \
                              row_buffers[sub_group_id],                        \
                              keys[sub_group_id],                               \
                              min(member, count - 1),                           \
                              lane,                                             \
                              n,                                                \
                              lane < n,                                         \
                              lane < n && member < count}

#define FOR_EACH_REGISTER(j) UNROLL for (int j = 0; j < ORDER; j++)
#define FOR_EACH_RHS(j) UNROLL for (int j = 0; j < RHS_BLOCK_WIDTH; j++)
#define FOR_EACH_LANE(j) UNROLL for (int j = 0; j < LANES; j++)

// Runs `step` for k from 0 to n - 1, with a constant `width` of at least n - k.
#define STEPS_OF_WIDTH(max_width, min_width, step)                     \
  if (min_width < ORDER) {                                             \
    const int width = max_width < ORDER ? max_width : ORDER;           \
    _Pragma("unroll 1") for (; sub_group.n - k > min_width; k++) step; \
  }
#define NARROWING_STEPS(step)    \
  {                              \
    int k = 0;                   \
    STEPS_OF_WIDTH(64, 48, step) \
    STEPS_OF_WIDTH(48, 40, step) \
    STEPS_OF_WIDTH(40, 32, step) \
    STEPS_OF_WIDTH(32, 24, step) \
    STEPS_OF_WIDTH(24, 16, step) \
    STEPS_OF_WIDTH(16, 8, step)  \
    STEPS_OF_WIDTH(8, 4, step)   \
    STEPS_OF_WIDTH(4, 0, step)   \
  }

INLINE __local Quad* get_row_buffer(SubGroup sub_group, int k) {
  return sub_group.row_buffers + (k & 1) * ROW_BUFFER_QUADS;
}

// The largest `key` of the sub-group. Successive calls need a barrier between them.
INLINE uint reduce_max_key(SubGroup sub_group, uint key) {
#if COMPUTE_CAPABILITY >= 80 && LANES >= 32
  __asm__ volatile("redux.sync.max.u32 %0, %0, 0xffffffff;" : "+r"(key));
  if (LANES == 32) return key;
  if (sub_group.lane % 32 == 0) QUAD_AT(sub_group.keys, sub_group.lane / 32) = key;
  BARRIER;
  return max(QUAD_AT(sub_group.keys, 0), QUAD_AT(sub_group.keys, 1));
#else
  QUAD_AT(sub_group.keys, sub_group.lane) = key;
  BARRIER;
  FOR_EACH_LANE(j) key = max(key, QUAD_AT(sub_group.keys, j));
  return key;
#endif
}

// Defines name(sub_group, value), which combines the `value` of all lanes.
#define DEFINE_SUB_GROUP_REDUCTION(name, start, combined)   \
  INLINE T name(SubGroup sub_group, T value) {              \
    BARRIER;                                                \
    QUAD_AT(sub_group.row_buffers, sub_group.lane) = value; \
    BARRIER;                                                \
    T total = start;                                        \
    FOR_EACH_LANE(j) {                                      \
      const T x = QUAD_AT(sub_group.row_buffers, j);        \
      total = combined;                                     \
    }                                                       \
    BARRIER;                                                \
    return total;                                           \
  }

DEFINE_SUB_GROUP_REDUCTION(reduce_sum, 0, total + x)
DEFINE_SUB_GROUP_REDUCTION(reduce_product, 1, x* total)
DEFINE_SUB_GROUP_REDUCTION(reduce_max, 0, x > total ? x : total)

// The 1-norm of the matrix whose rows are the lanes' `registers`. Unused columns must be zero.
INLINE T compute_one_norm(SubGroup sub_group, const T* registers) {
  if (sub_group.lane < ORDER)
    FOR_EACH_REGISTER(j) sub_group.tile[j * PITCH + sub_group.lane] = registers[j];
  BARRIER;
  T sum = 0;
  if (sub_group.lane < ORDER)
    FOR_EACH_REGISTER(i) sum += fabs(sub_group.tile[sub_group.lane * PITCH + i]);
  return reduce_max(sub_group, replace_nan_by_infinity(sum));
}

// registers[j - 1] = registers[j] - multiplier * row_buffer[j]
INLINE void subtract_and_shift(T* registers, T multiplier, __local const Quad* row_buffer,
                               const int width) {
  FOR_EACH_REGISTER(j)
  if (j > 0 && j < width) registers[j - 1] = fma(-multiplier, QUAD_AT(row_buffer, j), registers[j]);
}

// Triangular solve for the right-hand sides, of which this lane holds row `rank` in x. Its row of
// the triangle is factors[k * stride], and `scale` is the reciprocal of its diagonal element.
INLINE void substitute(SubGroup sub_group, T* x, int rank, __local const T* factors, int stride,
                       T scale, bool upper) {
  _Pragma("unroll 1") for (int iteration = 0; iteration < sub_group.n; iteration++) {
    const int k = upper ? sub_group.n - 1 - iteration : iteration;
    __local Quad* row_buffer = get_row_buffer(sub_group, iteration);
    if (rank == k) FOR_EACH_RHS(j) QUAD_AT(row_buffer, j) = x[j] * scale;
    BARRIER;
    if (sub_group.has_row && (upper ? rank < k : rank > k)) {
      const T factor = -factors[k * stride];
      FOR_EACH_RHS(j) x[j] = fma(factor, QUAD_AT(row_buffer, j), x[j]);
    }
  }
  FOR_EACH_RHS(j) x[j] *= scale;
  BARRIER;
}
