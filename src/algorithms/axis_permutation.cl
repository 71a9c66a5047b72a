// Permutes the axes of an array. A work-group reads a tile of `volume` elements in the order of the
// source, and writes it in the order of the target, so both are coalesced. Several tiles for each
// work-group were slower on NVIDIA's GPUs.
//
// `table` has three lists of CAPACITY offsets within a tile: into the source, in its order; and
// into the target and into the staged tile, in the order of the target. A GridAxis follows for each
// of the `grid_rank` axes that have several tiles.
#define CAPACITY (LOCAL_SIZE * PER_ITEM)

#if LONG_OFFSETS
typedef long Offset;
#else
typedef int Offset;
#endif

typedef struct {
  Offset tile_count, tile_extent, extent, source_stride, target_stride;
} GridAxis;

#define PADDED(index) ((index) + ((index) >> padding_shift))
#define FOR_EACH_ELEMENT(k, index) \
  UNROLL for (int k = 0, index = get_local_id(0); k < PER_ITEM; k++, index += LOCAL_SIZE)

__kernel void permute_tiles(__global T* restrict target, __global const Offset* restrict table,
                            int grid_rank, int volume, int padding_shift, INPUT_PARAMETERS) {
  __local T staged[CAPACITY + CAPACITY / 16];
  Offset source_offsets[PER_ITEM], target_offsets[PER_ITEM];
  int staged_offsets[PER_ITEM];
  FOR_EACH_ELEMENT(k, index) {
    source_offsets[k] = table[index];
    target_offsets[k] = table[CAPACITY + index];
    staged_offsets[k] = PADDED((int)table[2 * CAPACITY + index]);
  }
  __global const GridAxis* const grid = (__global const GridAxis*)(table + 3 * CAPACITY);
  Offset source_start = 0, target_start = 0;
  uint remainder = get_group_id(0);
  _Pragma("unroll 1") for (int k = 0; k < grid_rank; k++) {
    const GridAxis axis = grid[k];
    const uint quotient = remainder / (uint)axis.tile_count;
    // The last tile is moved back to be complete, so some elements are written twice.
    const Offset start = min((Offset)(remainder - quotient * axis.tile_count) * axis.tile_extent,
                             axis.extent - axis.tile_extent);
    source_start += start * axis.source_stride;
    target_start += start * axis.target_stride;
    remainder = quotient;
  }
  Operands registers[PER_ITEM];
  FOR_EACH_ELEMENT(k, index) SET_OPERANDS(registers[k], FETCH(source_start + source_offsets[k]));
  FOR_EACH_ELEMENT(k, index) staged[PADDED(index)] = COMPUTE(registers[k]);
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_EACH_ELEMENT(k, index) {
    if (index < volume) target[target_start + target_offsets[k]] = staged[staged_offsets[k]];
  }
}
