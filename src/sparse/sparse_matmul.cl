// y = a x for a CSR matrix `a`, in the merge-path tiles of sparse/pattern.h. A tile writes the rows
// that end in it, and stores its partial sum of the next row in `carries`, if any row is split. Its
// entries are loaded once for `block_width` columns of x.
#if USE_64_BIT_INDEX
typedef long Offset;
typedef ulong UnsignedOffset;
#else
typedef int Offset;
typedef uint UnsignedOffset;
#endif

typedef struct {
  int row;
  Offset entry;
} PathPoint;

INLINE PathPoint load_path_point(const __global long2* tile_starts, long tile) {
  const long2 point = tile_starts[tile];
  return (PathPoint){point.x, point.y};
}

#define TILE_PARAMETERS                                                                            \
  const __global long2 *restrict tile_starts, const __global Offset *restrict row_offsets,         \
      const __global int *restrict indices, const __global T *restrict values, long values_offset, \
      MATRIX_OF(const T, x), MATRIX(y), __global T *carries, int tile_count, int column_count,     \
      int block_width

#define WRITE_SUM(row, column, sum)                    \
  if (row < tile_end.row) {                            \
    AT(y, row, column) = sum;                          \
  } else if (carries) {                                \
    carries[(long)tile * column_count + column] = sum; \
  }

// Unrolled by the preprocessor: NVIDIA's compiler does not always unroll a loop, and then spills a
// work-item's entries to memory.
#define FOR_EACH_ITEM_ENTRY(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7)

// One work-item processes a tile sequentially. That suits a CPU, and a GPU if the rows of x are
// contiguous, so that the loads of adjacent work-items coalesce.
WORK_GROUP_KERNEL multiply_per_work_item(TILE_PARAMETERS) {
  const int block_count = (column_count - 1) / block_width + 1;
  const long tile = (long)get_global_id(0) / block_count;
  if (tile >= tile_count) return;
  const int first_column = ((long)get_global_id(0) - tile * block_count) * block_width;
  const int end_column = first_column + min(block_width, column_count - first_column);
  const PathPoint tile_start = load_path_point(tile_starts, tile),
                  tile_end = load_path_point(tile_starts, tile + 1);
  values += values_offset;
  for (int column = first_column; column < end_column; column++) {
    const __global T* restrict x_column = &AT(x, 0, column);
    Offset entry = tile_start.entry;
    for (uint row = tile_start.row; row <= (uint)tile_end.row; row++) {
      const Offset end = row < tile_end.row ? row_offsets[row + 1] : tile_end.entry;
      T sum = 0;
      for (; end - entry >= 4; entry += 4) {
        T terms[4];
        UNROLL for (int k = 0; k < 4; k++) {
          terms[k] = values[entry + k] * x_column[indices[entry + k] * x_row_stride];
        }
        sum += (terms[0] + terms[1]) + (terms[2] + terms[3]);
      }
      for (; entry < end; entry++) sum += values[entry] * x_column[indices[entry] * x_row_stride];
      WRITE_SUM(row, column, sum)
    }
  }
}

#if VECTOR_WIDTH > 0
#if VECTOR_WIDTH == 1
typedef T Columns;
#else
typedef PASTE(T, VECTOR_WIDTH) Columns;
#endif

// As multiply_per_work_item, for long rows and a row-major x. A work-item has VECTOR_WIDTH adjacent
// columns, and loads eight entries at once. `tile_order` sorts the tiles by their first column, so
// those that run together read the same rows of x, from the cache.
WORK_GROUP_KERNEL multiply_long_rows(TILE_PARAMETERS, const __global int* tile_order) {
  const int block_count = column_count / VECTOR_WIDTH;
  const long task = (long)get_global_id(0) / block_count;
  if (task >= tile_count) return;
  const int tile = tile_order[task];
  const int column = ((long)get_global_id(0) - task * block_count) * VECTOR_WIDTH;
  const PathPoint tile_start = load_path_point(tile_starts, tile);
  const PathPoint tile_end = load_path_point(tile_starts, tile + 1);
  const __global Columns* restrict x_columns = (const __global Columns*)&AT(x, 0, column);
  const uint x_stride = x_row_stride / VECTOR_WIDTH;
#define ADD_TERM(value, index) \
  sums = fma((Columns)(value), x_columns[(ulong)(uint)(index)*x_stride], sums);
#define ADD_LOADED_TERM(k) ADD_TERM(loaded_values.s##k, loaded_indices.s##k)
  Offset entry = tile_start.entry;
  for (uint row = tile_start.row; row <= (uint)tile_end.row; row++) {
    const Offset end = row < tile_end.row ? row_offsets[row + 1] : tile_end.entry;
    Columns sums = 0;
    for (; entry < end && (entry & 7) != 0; entry++) ADD_TERM(values[entry], indices[entry])
    for (; end - entry >= 8; entry += 8) {
      const int8 loaded_indices = *(const __global int8*)(indices + entry);
      const PASTE(T, 8) loaded_values = *(const __global PASTE(T, 8)*)(values + entry);
      FOR_EACH_ITEM_ENTRY(ADD_LOADED_TERM)
    }
    for (; entry < end; entry++) ADD_TERM(values[entry], indices[entry])
#if VECTOR_WIDTH == 1
    WRITE_SUM(row, column, sums)
#else
    WRITE_SUM(row, column, sums.s0)
    WRITE_SUM(row, column + 1, sums.s1)
#endif
#if VECTOR_WIDTH == 4
    WRITE_SUM(row, column + 2, sums.s2)
    WRITE_SUM(row, column + 3, sums.s3)
#endif
  }
}
#elif LOCAL_SIZE > 1
// A tile's terms are in local memory, with two levels of partial sums, each over FAN_IN elements of
// the level below. So a work-item needs few additions for a row of any length. The padding avoids
// bank conflicts.
#define FAN_IN 16
#define PADDED(i) ((i) + (i) / FAN_IN)
#define CAPACITY (LOCAL_SIZE * 8)
#define LEVEL_1 PADDED(CAPACITY)
#define LEVEL_2 (LEVEL_1 + PADDED(CAPACITY / FAN_IN))

INLINE T sum_range(const __local T* level, uint first, uint end) {
  T sum = 0;
  for (uint i = first; i < end; i++) sum += level[PADDED(i)];
  return sum;
}

INLINE void build_level(__local T* level, const __local T* lower_level, uint count) {
  for (uint i = LOCAL_ID; i < count; i += LOCAL_SIZE) {
    T sum = 0;
    UNROLL for (uint k = 0; k < FAN_IN; k++) sum += lower_level[i * (FAN_IN + 1) + k];
    level[PADDED(i)] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE T sum_row(const __local T* terms, uint first, uint end) {
  T sum = 0;
  uint level = 0;
  for (; end - first > MAX_SHORT_ROW_LENGTH && level < LEVEL_2;
       level = level == 0 ? LEVEL_1 : LEVEL_2) {
    const uint inner_first = (first + FAN_IN - 1) / FAN_IN, inner_end = end / FAN_IN;
    sum += sum_range(terms + level, first, inner_first * FAN_IN) +
           sum_range(terms + level, inner_end * FAN_IN, end);
    first = inner_first;
    end = inner_end;
  }
  return sum + sum_range(terms + level, first, end);
}

// The entries are read once, and would evict x from the cache.
#if BYPASSES_L1
#define DEFINE_STREAMING_LOAD(type, suffix, constraint)                    \
  INLINE type PASTE(load_streaming_, type)(const __global type* address) { \
    type value;                                                            \
    __asm__ volatile("ld.global.nc.L1::no_allocate." suffix " %0, [%1];"   \
                     : constraint(value)                                   \
                     : "l"(address));                                      \
    return value;                                                          \
  }
DEFINE_STREAMING_LOAD(int, "s32", "=r")
#if IS_SINGLE
DEFINE_STREAMING_LOAD(float, "f32", "=f")
#else
DEFINE_STREAMING_LOAD(double, "f64", "=d")
#endif
#define READ_ONCE(type, address) PASTE(load_streaming_, type)(address)
#else
#define READ_ONCE(type, address) *(address)
#endif

// A work-group loads its tile with coalesced reads, across row boundaries; then each work-item sums
// a row.
WORK_GROUP_KERNEL multiply_per_work_group(TILE_PARAMETERS, int max_row_length) {
  __local T terms[LEVEL_2 + PADDED(CAPACITY / FAN_IN / FAN_IN) + 1];
#if ONE_COLUMN
  const uint tile = WORK_GROUP_ID;
  const int first_column = 0, end_column = 1;
#else
  const uint block = (uint)WORK_GROUP_ID / tile_count,
             tile = (uint)WORK_GROUP_ID - block * tile_count;
  const int first_column = block * block_width;
  const int end_column = first_column + min(block_width, column_count - first_column);
#endif
  const PathPoint tile_start = load_path_point(tile_starts, tile),
                  tile_end = load_path_point(tile_starts, tile + 1);
  const uint count = tile_end.entry - tile_start.entry;
  values += values_offset;
  // Work-items beyond the tile's end reload its last entry, and no sum includes their terms.
  const UnsignedOffset last = max(tile_end.entry - 1, (Offset)0);
#define READ_ENTRY(k)                                                          \
  const UnsignedOffset entry##k =                                              \
      min((UnsignedOffset)tile_start.entry + LOCAL_ID + k * LOCAL_SIZE, last); \
  const int index##k = READ_ONCE(int, indices + entry##k);                     \
  const T value##k = READ_ONCE(T, values + entry##k);
  FOR_EACH_ITEM_ENTRY(READ_ENTRY)

  // The range of a row's terms. It is loaded early, to hide the latency behind the barrier.
#define FIRST_TERM(r) \
  (max(row_offsets[min(r, (uint)tile_end.row)], tile_start.entry) - tile_start.entry)
#define END_TERM(r) \
  ((r < (uint)tile_end.row ? row_offsets[r + 1] : tile_end.entry) - tile_start.entry)
  const uint own_row = tile_start.row + LOCAL_ID;
  const uint own_first = FIRST_TERM(own_row), own_end = END_TERM(own_row);

  for (int column = first_column; column < end_column; column++) {
    if (column > first_column) barrier(CLK_LOCAL_MEM_FENCE);
    const __global T* restrict x_column = &AT(x, 0, column);
#define READ_FACTOR(k) const T factor##k = x_column[index##k * x_row_stride];
#define WRITE_TERM(k) terms[PADDED(LOCAL_ID + k * LOCAL_SIZE)] = value##k * factor##k;
    FOR_EACH_ITEM_ENTRY(READ_FACTOR)
    FOR_EACH_ITEM_ENTRY(WRITE_TERM)
    barrier(CLK_LOCAL_MEM_FENCE);
    if (max_row_length > MAX_SHORT_ROW_LENGTH) {
      build_level(terms + LEVEL_1, terms, count / FAN_IN);
      if (max_row_length > MAX_SHORT_ROW_LENGTH * FAN_IN) {
        build_level(terms + LEVEL_2, terms + LEVEL_1, count / FAN_IN / FAN_IN);
      }
    }
    uint first = own_first, end = own_end;
    for (uint row = own_row; row <= (uint)tile_end.row; row += LOCAL_SIZE) {
      const uint next_first = FIRST_TERM(row + LOCAL_SIZE), next_end = END_TERM(row + LOCAL_SIZE);
      const T sum = sum_row(terms, first, end);
      WRITE_SUM(row, column, sum)
      first = next_first, end = next_end;
    }
  }
}
#endif

// Completes the split rows. Each is (row, first tile, tile count), and `lane_count` work-items, a
// power of two, add its carries for one column.
WORK_GROUP_KERNEL add_carries(const __global int* split_rows, int split_count,
                              const __global T* carries, MATRIX(y), int column_count,
                              int lane_count) {
  __local T shared[LOCAL_SIZE];
  const long task = (long)get_global_id(0) / lane_count, split_index = task / column_count;
  const bool has_task = task < (long)split_count * column_count;
  const __global int* split = split_rows + (has_task ? 3 * split_index : 0);
  const int column = task - split_index * column_count, lane = LOCAL_ID & (lane_count - 1),
            count = has_task ? split[2] : 0;
  carries += (long)split[1] * column_count + column;
  T sum = 0;
  for (int k = lane; k < count; k += lane_count) sum += carries[(long)k * column_count];
  for (int stride = lane_count / 2; stride > 0; stride /= 2) {
    if (lane / stride == 1) shared[LOCAL_ID] = sum;
    BARRIER(CLK_LOCAL_MEM_FENCE);
    if (lane < stride) sum += shared[LOCAL_ID + stride];
  }
  if (has_task && lane == 0) AT(y, split[0], column) += sum;
}
