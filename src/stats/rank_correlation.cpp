// Each column is sorted once. A batch of pairs is then a matrix with a column for each pair, in
// which a prefix sum over that order yields the ranks among the rows that the pair shares.
#include "stats/rank_correlation.h"

#include <algorithm>

#include "algorithms/rank.h"
#include "algorithms/scan.h"
#include "algorithms/sort.h"
#include "array/na.h"
#include "array/transfer.h"
#include "exec/scheduler.h"
#include "runtime/error.h"

namespace gpur {
namespace {

// The buffers of one matrix in stats/rank_correlation.cl.
struct RankedColumns {
  explicit RankedColumns(const Array& x)
      : min_ranks(evaluate(rank_columns(x, x.rows(), TiesMethod::min, NaPlacement::keep))),
        max_ranks(evaluate(rank_columns(x, x.rows(), TiesMethod::max, NaPlacement::keep))),
        destinations(evaluate(rank_columns(x, x.rows(), TiesMethod::first, NaPlacement::last))) {}

  MatrixRef min_ranks, max_ranks, destinations;
};

// The pairs from `first` on, in the order of get_pair() in stats/rank_correlation.cl.
struct PairBatch {
  Device& device;
  Size rows, x_cols, first, count;
  bool is_symmetric;

  MatrixRef allocate(Size row_count) const {
    return MatrixRef::allocate(device, DType::integer, row_count, count);
  }

  // Every kernel starts with the parameters of PAIR_PARAMETERS.
  void launch(const char* name, Size work_item_count, Arguments arguments) const {
    arguments.insert(arguments.begin(), {rows, x_cols, first, count, int{is_symmetric}});
    const Size local_size = get_default_local_size(device);
    get_typed_kernel(device, get_sum_dtype(), {"lower_bound", "rank_correlation"}, name)
        .launch(ceil_div(work_item_count, local_size), local_size, arguments);
  }

  DType get_sum_dtype() const { return make_floating_dtype(false, !device.info().has_double); }

  MatrixRef sum_columns(const Array& terms) const {
    return evaluate(reduce(Reduction::sum, cast(terms, get_sum_dtype()), 0, true));
  }
};

// For each pair, the sums from which its statistic follows; see store_entries().
struct PairSums {
  MatrixRef xx, yy, xy, discordant;
};

// For each side of each pair, the count of shared rows before each index of its sorted order.
MatrixRef count_shared_rows(const PairBatch& batch, const RankedColumns& x,
                            const RankedColumns& y) {
  const MatrixRef flags = batch.allocate(2 * (batch.rows + 1));
  batch.launch("flag_shared_rows", batch.rows * batch.count,
               {x.min_ranks.buffer, x.destinations.buffer, y.min_ranks.buffer,
                y.destinations.buffer, flags.buffer});
  const MatrixRef prefix_sums = batch.allocate(flags.rows);
  Scan(to_array(flags), DType::integer, "exclusive_sum", {}).write(prefix_sums);
  return prefix_sums;
}

PairSums sum_rank_products(const PairBatch& batch, const Array& x_ranks, const Array& y_ranks) {
  const auto sum_products = [&](const Array& a, const Array& b) {
    return batch.sum_columns(
        elementwise("*", {cast(a, batch.get_sum_dtype()), cast(b, batch.get_sum_dtype())}));
  };
  return {sum_products(x_ranks, x_ranks),
          sum_products(y_ranks, y_ranks),
          sum_products(x_ranks, y_ranks),
          {}};
}

// Knight's algorithm: with the rows sorted by x and then y, the discordant pairs are the inversions
// that a merge sort of y finds.
PairSums count_row_pairs(const PairBatch& batch, const Array& x_ranks, const Array& y_ranks) {
  const SortResult by_y = sort_columns({y_ranks}, batch.rows, true);
  const SortResult by_x = sort_columns({gather(x_ranks, by_y.indices)}, batch.rows, true);
  const Size length = x_ranks.length();
  const MatrixRef joint_ranks = batch.allocate(batch.rows), inversions = batch.allocate(batch.rows);
  MatrixRef source = copy_matrix(gather(by_y.values, by_x.indices));
  MatrixRef target = batch.allocate(batch.rows);
  batch.launch(
      "rank_jointly", length,
      {evaluate(by_x.values).buffer, source.buffer, joint_ranks.buffer, inversions.buffer});
  for (Size width = 1; width < batch.rows; width *= 2, std::swap(source, target))
    batch.launch("merge_runs", length, {width, source.buffer, target.buffer, inversions.buffer});
  return {batch.sum_columns(x_ranks), batch.sum_columns(y_ranks),
          batch.sum_columns(to_array(joint_ranks)), batch.sum_columns(to_array(inversions))};
}

}  // namespace

CovarianceResult compute_rank_statistic(RankStatistic statistic, const Array& x,
                                        const std::optional<Array>& y, bool is_pairwise) {
  constexpr Size batch_bytes_per_row = 64, max_batch_length = 1 << 25;
  Device& device = x.device();
  const Size rows = x.rows(), y_cols = y.value_or(x).cols();
  if (rows >= std::numeric_limits<int>::max() / 2)
    fail(error_code::shape, "a rank correlation needs fewer than 2^30 rows, not ", rows);
  if (rows < 2) return {make_constant(device, x.type(), na_double(), {x.cols(), y_cols}), false};
  const RankedColumns left(x), right = y ? RankedColumns(*y) : left;
  const Size pair_count = x.cols() * (y ? y_cols : y_cols / 2 + 1);
  const Size batch_length = std::min(
      max_batch_length, static_cast<Size>(device.memory().limit_bytes() / 4) / batch_bytes_per_row);
  const Size batch_size = std::max<Size>(batch_length / (rows + 1), 1);

  PairBatch batch{device, rows, x.cols(), 0, 0, !y};
  const MatrixRef entries = MatrixRef::allocate(device, batch.get_sum_dtype(), x.cols(), y_cols);
  const MatrixRef flag = upload(device, DType::integer, std::vector<int>{0});
  for (; batch.first < pair_count; batch.first += batch_size) {
    batch.count = std::min(batch_size, pair_count - batch.first);
    const bool is_spearman = statistic == RankStatistic::spearman;
    const MatrixRef prefix_sums = count_shared_rows(batch, left, right);
    const MatrixRef x_ranks = batch.allocate(rows), y_ranks = batch.allocate(rows);
    batch.launch("rank_shared_rows", rows * batch.count,
                 {left.min_ranks.buffer, left.max_ranks.buffer, right.min_ranks.buffer,
                  right.max_ranks.buffer, prefix_sums.buffer, int{is_spearman}, x_ranks.buffer,
                  y_ranks.buffer});
    const PairSums sums = (is_spearman ? sum_rank_products : count_row_pairs)(
        batch, to_array(x_ranks), to_array(y_ranks));
    batch.launch(
        "store_entries", batch.count,
        {prefix_sums.buffer, sums.xx.buffer, sums.yy.buffer, sums.xy.buffer, sums.discordant.buffer,
         static_cast<int>(statistic), int{is_pairwise}, entries.buffer, flag.buffer});
  }
  return {cast(to_array(entries), x.type()), download<int>(flag)[0] != 0};
}

}  // namespace gpur
