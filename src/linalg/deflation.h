// The host side of divide and conquer, O(n log n) for each level: it sorts the values of two
// halves, and deflates those that their merge does not change.
//
// Both kinds of band split by columns. A tridiagonal matrix is its two halves plus a rank-one term.
// A bidiagonal block has one more column than rows, so its last right vector spans its null space;
// the row between two such halves couples them.
#pragma once

#include <vector>

#include "linalg/band.h"

namespace gpur {

// Columns begin..middle-1 and middle..end-1 become one block. The first half may be empty.
struct MergeRange {
  int begin, middle, end;
};

// The kernels' description of one column of a level; linalg/secular.cl has the same layout.
struct MergeColumn {
  MergeRange merge;
  int non_deflated_count;             // the merge's leading columns, which hold roots
  int first_rotation, last_rotation;  // the slots that hold the merge's rotations
  int source;  // the column of the halves whose pole, or value, is in this slot
  int rotated[2];
};

class Deflation {
 public:
  // Starts from blocks of one column. `epsilon` is that of the device's type.
  Deflation(const BandMatrix& band, double epsilon);

  Size column_count() const { return static_cast<Size>(values_.size()); }

  // Computes merge_columns() and coefficients() for the merges of one level, which cover all
  // columns.
  void plan_level(const std::vector<MergeRange>& merges);
  const std::vector<MergeColumn>& merge_columns() const { return merge_columns_; }

  // For each slot: its pole and weight, scaled, and the cosine and sine of its rotation.
  const std::vector<double>& coefficients() const { return coefficients_; }

  // `results` holds each slot's pole and root offset, followed by the first and last element of
  // each slot's vector.
  void apply_results(const std::vector<double>& results);

  // After the last level, the columns by decreasing value.
  std::vector<Size> get_descending_order() const;

 private:
  double load_weights(const MergeRange& merge);
  void plan_merge(const MergeRange& merge);
  void apply_rotation(int from, int to, int slot);

  const BandMatrix& band_;
  double epsilon_;
  std::vector<double> values_, first_components_, last_components_, weights_, scales_,
      coefficients_;
  std::vector<MergeColumn> merge_columns_;
};

}  // namespace gpur
