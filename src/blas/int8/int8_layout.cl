// The memory layout of the int8 product's operands and results. Each is a stack of planes, one for
// each modulus, zero-padded to whole blocks of BLOCK_SIZE rows and steps of K_STEP along k.

// An operand is stored as the tensor cores read it from local memory, so that one step of a tile is
// contiguous. From the fastest axis: a chunk of 16 k indices, 8 rows, the chunks of a step, the
// rows of a block, the steps, the blocks.
#define CHUNK 16
#define CHUNKS_PER_STEP (K_STEP / CHUNK)
#define CHUNKS_PER_BLOCK (BLOCK_SIZE * CHUNKS_PER_STEP)
#define CHUNK_IN_STEP(row, chunk) (((row) / 8 * CHUNKS_PER_STEP + (chunk)) * 8 + (row) % 8)
#define ROW_IN_STEP(index) ((index) / (8 * CHUNKS_PER_STEP) * 8 + (index) % 8)
#define CHUNK_IN_ROW(index) ((index) / 8 % CHUNKS_PER_STEP)

INLINE long get_chunk_offset(uint row, uint chunk, uint steps) {
  return ((long)(row / BLOCK_SIZE) * steps + chunk / CHUNKS_PER_STEP) * CHUNKS_PER_BLOCK +
         CHUNK_IN_STEP(row % BLOCK_SIZE, chunk % CHUNKS_PER_STEP);
}

// A result is stored as the tensor cores leave it in registers. A word has a byte for each of 2 x 2
// elements, 8 rows and 1 column apart, and 32 words form a 16 x 8 fragment. The fragments of a
// block, and the blocks of a plane, are in column-major order.
#define WORDS_PER_BLOCK (BLOCK_SIZE * BLOCK_SIZE / 4)
#define FRAGMENT_OFFSET(row, col) (((col) / 8 * (BLOCK_SIZE / 16) + (row) / 16) * 32)
#define WORD_ROW(word) ((word) / 32 % (BLOCK_SIZE / 16) * 16 + (word) % 32 / 4)
#define WORD_COL(word) ((word) / (2 * BLOCK_SIZE) * 8 + (word) % 4 * 2)
#define BYTE_ROW(byte) ((byte) / 2 * 8)
#define BYTE_COL(byte) ((byte) % 2)
