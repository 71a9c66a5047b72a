// Forward substitution with a lower triangle of any size, for a few columns, in one launch. A
// work-group owns LEAF rows of one column. It applies each earlier block of the solution as that
// arrives in `mailbox`, then solves its diagonal block and publishes the result.
//
// mailbox[0] is a ticket counter that assigns the blocks in order, so a work-group waits only for
// work-groups that have started. Each other word is 0 until it holds 32 bits of the solution and a
// ready flag, and so needs no fence.
#define ROW_LANES (LOCAL_SIZE / LEAF)  // work-items for each row
#define COLS_PER_LANE (LEAF / ROW_LANES)
#define BAND 8
#define WORDS (LEAF * (int)sizeof(T) / 4)

typedef union {
  T values[LEAF];
  uint words[WORDS];
} Block;

WORK_GROUP_KERNEL substitute_chained(long n, int cols, int unit, int conjugated,
                                     MATRIX_OF(const T, t), MATRIX(b),
                                     volatile __global ulong* mailbox) {
  __local T triangle[LEAF][LEAF + 1], sums[ROW_LANES][LEAF], residual[LEAF];
  __local Divisor divisors[LEAF];
  __local Block solved[2];
  __local uint ticket;
  if (LOCAL_ID == 0) ticket = atomic_inc((volatile __global uint*)mailbox);
  barrier(CLK_LOCAL_MEM_FENCE);
  const int block_index = ticket / cols, col = ticket % cols;
  const long first_row = (long)block_index * LEAF;
  const int rows = min(n - first_row, (long)LEAF);
  mailbox += 1 + (long)col * (get_num_groups(0) / cols) * WORDS;

  // Arranged so that loads are coalesced.
  const bool is_row_major = abs(t_col_stride) < abs(t_row_stride);
  const int row = is_row_major ? LOCAL_ID / ROW_LANES : LOCAL_ID % LEAF,
            lane = is_row_major ? LOCAL_ID % ROW_LANES : LOCAL_ID / LEAF;
  __global const T* row_data = &AT(t, first_row + min(row, rows - 1), lane);
  const long step = ROW_LANES * t_col_stride;
  T registers[COLS_PER_LANE];
  UNROLL for (int k = 0; k < COLS_PER_LANE; k++) {
    registers[k] = row < rows && lane + k * ROW_LANES < row
                       ? row_data[(block_index * COLS_PER_LANE + k) * step]
                       : ZERO;
  }
  UNROLL for (int k = 0; k < COLS_PER_LANE; k++) {
    triangle[lane + k * ROW_LANES][row] = conjugate_if(conjugated, registers[k]);
  }
  T x = LOCAL_ID < rows ? AT(b, first_row + LOCAL_ID, col) : ZERO;
  if (LOCAL_ID < LEAF) {
    const T diagonal =
        LOCAL_ID < rows && !unit ? AT(t, first_row + LOCAL_ID, first_row + LOCAL_ID) : ONE;
    divisors[LOCAL_ID] = make_divisor(conjugate_if(conjugated, diagonal));
  }

  T even = ZERO, odd = ZERO;
  for (int block = 0; block < block_index;
       block++, row_data += COLS_PER_LANE * step, mailbox += WORDS) {
    UNROLL for (int k = 0; k < COLS_PER_LANE; k++) registers[k] = row_data[k * step];
    if (LOCAL_ID < WORDS) {
      ulong word;
      do word = mailbox[LOCAL_ID];
      while (word == 0);
      solved[block % 2].words[LOCAL_ID] = word;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    __local const T* solution = solved[block % 2].values + lane;
    UNROLL for (int k = 0; k < COLS_PER_LANE; k += 2) {
      even = multiply_add(conjugate_if(conjugated, registers[k]), solution[k * ROW_LANES], even);
      odd = multiply_add(conjugate_if(conjugated, registers[k + 1]), solution[(k + 1) * ROW_LANES],
                         odd);
    }
  }
  sums[lane][row] = even + odd;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (LOCAL_ID < LEAF) {
    UNROLL for (int k = 0; k < ROW_LANES; k++) x -= sums[k][LOCAL_ID];
    residual[LOCAL_ID] = x;
  }

  // Every row solves the next band redundantly, which saves the barrier of a broadcast.
  for (int first = 0; first < rows; first += BAND) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LOCAL_ID < first || LOCAL_ID >= LEAF) continue;
    T band[BAND];
    UNROLL for (int k = 0; k < BAND; k++) band[k] = residual[first + k];
    UNROLL for (int k = 0; k < BAND; k++) {
      if (!unit) band[k] = apply_divisor(band[k], divisors[first + k]);
      UNROLL for (int i = 0; i < BAND; i++) {
        if (i > k) band[i] = multiply_add(-triangle[first + k][first + i], band[k], band[i]);
      }
      const T updated = multiply_add(-triangle[first + k][LOCAL_ID], band[k], x);
      x = LOCAL_ID == first + k ? band[k] : LOCAL_ID > first + k ? updated : x;
    }
    if (LOCAL_ID >= first + BAND) residual[LOCAL_ID] = x;
  }
  if (LOCAL_ID >= rows) return;
  const union {
    T value;
    uint words[WORDS / LEAF];
  } message = {x};
  UNROLL for (int k = 0; k < WORDS / LEAF; k++) {
    mailbox[LOCAL_ID * (WORDS / LEAF) + k] = upsample(1U, message.words[k]);
  }
  AT(b, first_row + LOCAL_ID, col) = x;
}
