// Nodes that generate indices, or read another array at them. Indices count from 0, and must lie
// inside the array that is read, except in gather().
#pragma once

#include <vector>

#include "graph/cast.h"

namespace gpur {

// The indices that `map` generates, as DType::index.
Array iota(Device& device, const IndexMap& map, Shape shape);
inline Array arange(Device& device, Size length) {
  return iota(device, IndexMap::linear(0), length);
}

// The same for the map with one stride for each axis of `shape`.
Array strided_iota(Device& device, const Shape& shape, Size offset,
                   const std::vector<Size>& strides);

// The indices that `map` generates at `indices`, both as DType::index.
Array apply_index_map(const IndexMap& map, const Array& indices);

// The elements of `x` at the linear indices that `map` generates.
Array reindex(const Array& x, const IndexMap& map, Shape shape);

// The same for the map with one stride for each axis of `shape`.
Array as_strided(const Array& x, const Shape& shape, Size offset, const std::vector<Size>& strides);

// The elements of `x` at the linear `indices`. An index that is out of bounds or NA yields NA.
Array gather(const Array& x, const Array& indices);

// The `length` elements of `x` from the linear index `start`, as a vector.
inline Array slice(const Array& x, Size start, Size length) {
  return reindex(x, IndexMap::linear(start), length);
}

// The block of `x` with the given shape, whose first element has the subscripts `start`.
Array slice_block(const Array& x, const std::vector<Size>& start, const Shape& shape);

// `x` repeated along each axis where its extent is 1. `shape` must have the rank of `x`.
Array broadcast(const Array& x, const Shape& shape);

// The strides that count through the distinct axes `margins` of `shape`, of which the first varies
// fastest. They are 0 along the other axes.
std::vector<Size> get_margin_strides(const Shape& shape, const std::vector<std::size_t>& margins);

// An array of `shape` that has the elements of `x` along the distinct axes `margins`. `x` is
// recycled over those axes and then the others, as sweep() recycles it.
Array broadcast_margins(const Array& x, const Shape& shape,
                        const std::vector<std::size_t>& margins);

// The elements of `x` repeated cyclically, or truncated, to fill `shape`, as R recycles.
Array recycle(const Array& x, Shape shape);

// Axis k of the result is axis axes[k] of `x`.
Array permute_axes(const Array& x, const std::vector<std::size_t>& axes);

Array transpose(const Array& x);

// The diagonal over the first two axes of `x`, which become one.
Array diagonal(const Array& x);

// The map of `x` if that is a lazy transpose of a matrix or of a block of one; otherwise null.
const IndexMap* find_transposing_map(const Array& x);

// Whether `b` is the lazy transpose of the matrix `a`.
bool is_transpose_of(const Array& a, const Array& b);

}  // namespace gpur
