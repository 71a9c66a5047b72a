// The approximate part of the neighbor search: a product whose epilogue lists the pairs that reach
// a threshold. See stats/neighbor_candidates.cl.
#pragma once

#include <optional>
#include <vector>

#include "array/matrix_ref.h"
#include "blas/tuning/tuning_table.h"

namespace gpur {

// A range of queries or references must start at a multiple of this. An encoded operand is padded
// to such a multiple, and then by as many points again.
constexpr Size filter_alignment = 64;

// The results of encode_points() in stats/neighbors.cl.
struct EncodedPoints {
  MatrixRef operand, biases;
};

struct PointRange {
  Size first, count;
};

struct CandidateLists {
  MatrixRef thresholds, counts;  // for every query
  MatrixRef positions;           // a column for each query of the range
};

struct NeighborFilter {
  // The float product whose main loop it uses. Without one, it uses half-precision tensor cores.
  std::optional<blas::Tuning> tuning;

  bool is_half() const { return !tuning; }

  void launch(const EncodedPoints& queries, PointRange query_range, const EncodedPoints& references,
              PointRange reference_range, Size cols, const CandidateLists& lists) const;
};

// The filters that suit `device`, the fastest first.
std::vector<NeighborFilter> list_neighbor_filters(Device& device);

// Which of the tensor cores' kernels serves points with `cols` columns.
Size count_resident_steps(Size cols);

}  // namespace gpur
