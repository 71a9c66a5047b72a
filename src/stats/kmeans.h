// Lloyd's algorithm, with the arithmetic and the tie-breaking of R's kmeans().
#pragma once

#include <vector>

#include "graph/array.h"

namespace gpur {

struct KmeansFit {
  std::vector<int> clusters;    // 1-based
  std::vector<double> centers;  // NaN for an empty cluster
  std::vector<int> sizes;
  std::vector<double> within_sums;  // of squared distances
  Size iteration_count;             // `max_iterations` + 1 if it did not converge
};

// Clusters the rows of the real floating matrix `x`, which is not empty. `centers` is column-major,
// with a row for each cluster. No squared distance may overflow.
KmeansFit fit_kmeans(const Array& x, std::vector<double> centers, Size max_iterations);

}  // namespace gpur
