// One pass of Stockham's algorithm over global memory; see docs/signal.md.
//
// The array is a set of columns of LENGTH elements. With a stride s, row t of column c is at
// (c / s) * s * LENGTH + c % s + t * s. A work-group reads WIDTH adjacent columns at the input
// stride, transforms them in up to four stages, and writes them at the output stride. A stage is
// computed in registers, and local memory only exchanges the values between stages.
//
// The host defines:
//   RADIX_0 to RADIX_3    the radices of the stages, in descending order; 1 for an absent stage
//   WIDTH                 it divides LOCAL_SIZE, unless both strides are 1
//   VALUE_COUNT           the most values that a work-item holds in any stage
//   PITCH                 the elements of local memory for each column
//   IS_INPUT_CONTIGUOUS, IS_OUTPUT_CONTIGUOUS    whether that stride is 1
//   WRITES_CONJUGATES     whether the pass restores the rows that the first pass of a real input
//                         has dropped

#define LENGTH (RADIX_0 * RADIX_1 * RADIX_2 * RADIX_3)

// A work-item that has the only column of its work-group needs neither barriers nor unrolling.
#if LOCAL_SIZE == 1
#define UNROLL_BUTTERFLIES _Pragma("nounroll")
#define LOAD_BLOCK 1
#else
#define UNROLL_BUTTERFLIES UNROLL
#define LOAD_BLOCK 4
#endif
#define FOR_EACH_BUTTERFLY(k, radix) \
  UNROLL_BUTTERFLIES for (int k = 0; k < (LENGTH / radix * WIDTH - 1) / LOCAL_SIZE + 1; k++)

typedef struct {
  Index column_count, input_stride, output_stride;
  Index inner_length;  // the stride of the transformed axis
  Index span;          // the length of the transforms that earlier passes have completed
  Index period, kept;  // of every `period` consecutive elements, the first `kept` are stored
  int4 inner_extents;
  int is_inverse;
  REAL unit_angle;  // pi / (2 * span * LENGTH)
} Pass;

typedef struct {
  int radix;
  int span;            // the product of the earlier stages' radices
  bool is_contiguous;  // whether adjacent work-items take adjacent rows, and not adjacent columns
} Stage;

// Its inputs are the rows row + q * LENGTH / radix.
typedef struct {
  uint column, row;  // in the work-group's tile
  bool exists;
} Butterfly;

INLINE Stage make_stage(int radix, int span) {
  const Stage stage = {radix, span,
                       radix * span == LENGTH ? IS_OUTPUT_CONTIGUOUS : IS_INPUT_CONTIGUOUS};
  return stage;
}

// The work-item's butterfly number `k`. One that does not exist has valid indices.
INLINE Butterfly locate_butterfly(Stage stage, int k) {
  const uint item = get_local_id(0), index = item + k * LOCAL_SIZE;
  const uint row_count = LENGTH / stage.radix;
  Butterfly butterfly;
  butterfly.exists = (k + 1) * LOCAL_SIZE <= row_count * WIDTH || index < row_count * WIDTH;
  butterfly.column = !stage.is_contiguous ? item % WIDTH : butterfly.exists ? index / row_count : 0;
  butterfly.row = stage.is_contiguous ? index % row_count : butterfly.exists ? index / WIDTH : 0;
  return butterfly;
}

INLINE Index get_global_column(Butterfly butterfly) {
  return (Index)get_group_id(0) * WIDTH + butterfly.column;
}

INLINE Index get_column_start(Index column, Index stride) {
  return column + column / stride * stride * (LENGTH - 1);
}

// The offset that `column` would have among the output's columns if no rows were dropped.
INLINE Index get_full_offset(Index column, Pass pass) {
  const Index offset = column % pass.output_stride;
  return offset + offset / pass.kept * (pass.period - pass.kept);
}

// Exchanging the parts before and after a forward transform makes it the inverse.
INLINE T apply_direction(T z, Pass pass) { return pass.is_inverse ? z.yx : z; }

INLINE void load_values(T* values, Stage stage, Pass pass, INPUT_PARAMETERS) {
  const Index stride = IS_INPUT_CONTIGUOUS ? 1 : pass.input_stride;
  FOR_EACH_BUTTERFLY(k, stage.radix) {
    const Butterfly butterfly = locate_butterfly(stage, k);
    const Index column = min(get_global_column(butterfly), pass.column_count - 1);
    const Index first = get_column_start(column, stride) + butterfly.row * stride;
    // A compiler moves no load above a branch in COMPUTE, so several are started together.
    UNROLL_BUTTERFLIES for (int block = 0; block < stage.radix; block += LOAD_BLOCK) {
      Operands operands[LOAD_BLOCK];
      UNROLL for (int j = 0; j < LOAD_BLOCK; j++) {
        const int q = block + j < stage.radix ? block + j : block;
        SET_OPERANDS(operands[j], FETCH(first + q * (LENGTH / stage.radix) * stride));
      }
      UNROLL for (int j = 0; j < LOAD_BLOCK; j++) {
        if (block + j >= stage.radix) continue;
        values[k * stage.radix + block + j] = apply_direction(COMPUTE(operands[j]), pass);
      }
    }
  }
}

// Multiplies values[q] by the root number q * `step` of span * LENGTH. Only the roots for powers of
// two are computed directly, and each other one is a product of those.
INLINE void apply_twiddle_factors(T* values, int radix, Index step, Pass pass) {
  T factors[MAX_RADIX];
  UNROLL for (int q = 1; q < radix; q++) {
    const int low_bit = q & -q;
    factors[q] = q == low_bit ? compute_root(q * step, pass.span * LENGTH, pass.unit_angle)
                              : rotate_by(factors[low_bit], factors[q - low_bit]);
    values[q] = rotate_by(values[q], factors[q]);
  }
}

INLINE void compute_stage(T* values, Stage stage, Pass pass) {
  FOR_EACH_BUTTERFLY(k, stage.radix) {
    const Butterfly butterfly = locate_butterfly(stage, k);
    // The frequency, among those of the completed transforms, that all its inputs belong to.
    Index frequency = butterfly.row % stage.span * pass.span;
    if (!IS_OUTPUT_CONTIGUOUS) {
      frequency += get_full_offset(get_global_column(butterfly), pass) / pass.inner_length;
    }
    if (stage.span > 1 || (!IS_OUTPUT_CONTIGUOUS && pass.span > 1)) {
      const Index step = frequency * (LENGTH / (stage.span * stage.radix));
      apply_twiddle_factors(values + k * stage.radix, stage.radix, step, pass);
    }
    transform_butterfly(values + k * stage.radix, stage.radix);
  }
}

// Padding makes the stride of the first stage's stores odd, which avoids bank conflicts. It is
// additive over multiples of RADIX_0, as all other strides are.
INLINE uint pad_row(uint row) { return RADIX_0 % 2 == 0 ? row + row / RADIX_0 : row; }

// Moves the outputs of `from` to the work-items of `to`: the real parts and then the imaginary
// ones, which halves the local memory.
INLINE void exchange_values(T* values, __local REAL* tile, Stage from, Stage to) {
  UNROLL for (int part = 0; part < 2; part++) {
    if (part > 0 || from.span > 1) LOCAL_BARRIER;
    FOR_EACH_BUTTERFLY(k, from.radix) {
      const Butterfly butterfly = locate_butterfly(from, k);
      const uint row = butterfly.row + butterfly.row / from.span * from.span * (from.radix - 1);
      __local REAL* const target = tile + butterfly.column * PITCH + pad_row(row);
      UNROLL for (int q = 0; q < from.radix; q++) {
        const T value = values[k * from.radix + q];
        if (butterfly.exists) target[q * pad_row(from.span)] = part == 0 ? value.x : value.y;
      }
    }
    LOCAL_BARRIER;
    FOR_EACH_BUTTERFLY(k, to.radix) {
      const Butterfly butterfly = locate_butterfly(to, k);
      __local const REAL* const source = tile + butterfly.column * PITCH + pad_row(butterfly.row);
      UNROLL for (int q = 0; q < to.radix; q++) {
        const REAL value = source[q * pad_row(LENGTH / to.radix)];
        if (part == 0) {
          values[k * to.radix + q].x = value;
        } else {
          values[k * to.radix + q].y = value;
        }
      }
    }
  }
}

INLINE void store_values(__global T* restrict result, const T* values, Stage stage, Pass pass) {
  const Index stride = IS_OUTPUT_CONTIGUOUS ? 1 : pass.output_stride;
  FOR_EACH_BUTTERFLY(k, stage.radix) {
    const Butterfly butterfly = locate_butterfly(stage, k);
    const Index column = get_global_column(butterfly);
    if (!butterfly.exists || column >= pass.column_count) continue;
    const Index start =
        IS_OUTPUT_CONTIGUOUS ? column * pass.kept : get_column_start(column, stride);
    UNROLL for (int q = 0; q < stage.radix; q++) {
      const Index row = butterfly.row + q * stage.span;
      if (IS_OUTPUT_CONTIGUOUS && row >= pass.kept) continue;
      result[start + row * stride] = apply_direction(values[k * stage.radix + q], pass);
    }
  }
}

// The linear index whose subscripts are those of `index`, negated modulo `extents`.
INLINE Index negate_subscripts(Index index, int4 extents) {
  const Index first = index % extents.x, rest = index / extents.x;
  const Index second = rest % extents.y, third = rest / extents.y;
#define NEGATE(subscript, extent) (subscript == 0 ? 0 : extent - subscript)
  return NEGATE(first, extents.x) +
         extents.x * (NEGATE(second, extents.y) + extents.y * NEGATE(third, extents.z));
}

// Stores each value in the full array, and its conjugate at the negated frequency.
INLINE void store_conjugate_pairs(__global T* restrict result, const T* values, Stage stage,
                                  Pass pass) {
  const Index stride = pass.inner_length * pass.span;
  FOR_EACH_BUTTERFLY(k, stage.radix) {
    const Butterfly butterfly = locate_butterfly(stage, k);
    const Index column = get_global_column(butterfly), offset = get_full_offset(column, pass);
    const Index low_frequency = offset % pass.period;
    if (!butterfly.exists || column >= pass.column_count || 2 * low_frequency > pass.period)
      continue;
    const bool has_conjugate = low_frequency > 0 && 2 * low_frequency < pass.period;
    const Index start = column / pass.output_stride * stride * LENGTH;
    const Index inner = offset % pass.inner_length;
    const Index negated_start = start + negate_subscripts(inner, pass.inner_extents);
    UNROLL for (int q = 0; q < stage.radix; q++) {
      const Index shift = offset - inner + (butterfly.row + q * stage.span) * stride;
      const T value = apply_direction(values[k * stage.radix + q], pass);
      result[start + inner + shift] = value;
      // A subtraction from 0 leaves no negative zero, whose Arg() would differ.
      if (has_conjugate)
        result[negated_start + NEGATE(shift, stride * LENGTH)] = (T)(value.x, 0 - value.y);
    }
  }
}

__kernel __attribute__((reqd_work_group_size(LOCAL_SIZE, 1, 1))) void transform_columns(
    __global T* restrict result, long column_count, long input_stride, long output_stride,
    long inner_length, long span, long period, long kept, int4 inner_extents, int is_inverse,
    REAL unit_angle, INPUT_PARAMETERS) {
  __local REAL tile[WIDTH * PITCH];
  const Pass pass = {column_count, input_stride, output_stride, inner_length, span,
                     period,       kept,         inner_extents, is_inverse,   unit_angle};
  T values[VALUE_COUNT];
  Stage stage = make_stage(RADIX_0, 1);
  load_values(values, stage, pass, INPUT_ARGUMENTS);
  compute_stage(values, stage, pass);

#define RUN_STAGE(next_radix)                                            \
  {                                                                      \
    const Stage next = make_stage(next_radix, stage.span * stage.radix); \
    exchange_values(values, tile, stage, next);                          \
    stage = next;                                                        \
    compute_stage(values, stage, pass);                                  \
  }
#if RADIX_1 > 1
  RUN_STAGE(RADIX_1)
#endif
#if RADIX_2 > 1
  RUN_STAGE(RADIX_2)
#endif
#if RADIX_3 > 1
  RUN_STAGE(RADIX_3)
#endif

#if WRITES_CONJUGATES
  store_conjugate_pairs(result, values, stage, pass);
#else
  store_values(result, values, stage, pass);
#endif
}
