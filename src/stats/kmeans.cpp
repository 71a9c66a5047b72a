#include "stats/kmeans.h"

#include <algorithm>
#include <limits>

#include "algorithms/count_bins.h"
#include "array/transfer.h"
#include "exec/scheduler.h"
#include "runtime/progress.h"
#include "stats/group_reduce.h"

namespace gpur {
namespace {

// The arguments of assign_clusters() in stats/kmeans.cl.
struct ClusterAssignment {
  MatrixRef points, clusters, distances, last_change;

  void update(const std::vector<double>& centers, int iteration) const {
    constexpr Size block_size = 8;
    Device& device = points.device();
    const Size cols = points.cols, cluster_count = static_cast<Size>(centers.size()) / cols;
    const Size padded_count = round_up(cluster_count, block_size);
    std::vector<double> padded(padded_count * cols, std::numeric_limits<double>::quiet_NaN());
    for (Size col = 0; col < cols; ++col)
      std::copy_n(&centers[col * cluster_count], cluster_count, &padded[col * padded_count]);
    const MatrixRef device_centers = upload_reals(device, points.type, padded);

    const Size local_size = get_default_local_size(device);
    Kernel& kernel =
        get_typed_kernel(device, points.type, {"local_barrier", "kmeans"}, "assign_clusters",
                         {{"LOCAL_SIZE", device.is_cpu() ? 1 : local_size}});
    kernel.launch(ceil_div(points.rows, local_size), local_size,
                  {clusters.buffer, distances.buffer, last_change.buffer, points.buffer,
                   points.rows, static_cast<int>(cols), device_centers.buffer,
                   static_cast<int>(padded_count / block_size), iteration});
  }

  std::vector<double> sum_by_cluster(const MatrixRef& values, int cluster_count) const {
    const Grouping grouping{to_array(clusters), cluster_count, std::nullopt};
    return download_reals(evaluate(sum_groups(to_array(values), grouping, false)));
  }
};

}  // namespace

KmeansFit fit_kmeans(const Array& x, std::vector<double> centers, Size max_iterations) {
  Device& device = x.device();
  const Size rows = x.rows();
  const int cluster_count = static_cast<int>(static_cast<Size>(centers.size()) / x.cols());
  const ClusterAssignment assignment{
      evaluate(x).reshaped(rows, x.cols()), MatrixRef::allocate(device, DType::integer, rows),
      MatrixRef::allocate(device, x.type(), rows), MatrixRef::allocate(device, DType::integer, 1)};
  std::vector<int> sizes;
  Progress progress("k-means");
  int iteration = 0;
  for (; iteration < max_iterations; ++iteration) {
    progress.update(iteration, 0);
    assignment.update(centers, iteration);
    if (download<int>(assignment.last_change)[0] != iteration) break;
    sizes = download<int>(evaluate(count_bins(to_array(assignment.clusters), 0, cluster_count)));
    centers = assignment.sum_by_cluster(assignment.points, cluster_count);
    for (std::size_t index = 0; index < centers.size(); ++index) {
      const int size = sizes[index % cluster_count];
      centers[index] = size > 0 ? centers[index] / size : std::numeric_limits<double>::quiet_NaN();
    }
  }
  if (iteration == max_iterations) assignment.update(centers, -1);

  KmeansFit fit{download<int>(assignment.clusters), std::move(centers), std::move(sizes),
                assignment.sum_by_cluster(assignment.distances, cluster_count),
                iteration + Size{1}};
  for (int& cluster : fit.clusters) ++cluster;
  for (int cluster = 0; cluster < cluster_count; ++cluster) {
    if (fit.sizes[cluster] == 0) fit.within_sums[cluster] = 0;
  }
  return fit;
}

}  // namespace gpur
