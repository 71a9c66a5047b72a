#include "linalg/deflation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "algorithms/scaling.h"

namespace gpur {

Deflation::Deflation(const BandMatrix& band, double epsilon)
    : band_(band),
      epsilon_(epsilon),
      values_(band.size() + (band.symmetric ? 0 : 1)),
      first_components_(values_.size(), 1),
      last_components_(first_components_),
      weights_(values_.size()),
      scales_(values_.size()),
      coefficients_(4 * values_.size()),
      merge_columns_(values_.size()) {
  for (Size i = 0; band.symmetric && i < band.size(); ++i) {
    const double previous = i > 0 ? band.off_diagonal(i - 1) : 0;
    values_[i] = band.diagonal(i) - std::abs(previous) - std::abs(band.off_diagonal(i));
  }
}

// Sets the merge's weights z, and divides its problem by a power of two that brings it near 1.
double Deflation::load_weights(const MergeRange& merge) {
  const auto [begin, middle, end] = merge;
  const bool is_coupled = middle > begin;
  double below = is_coupled ? band_.off_diagonal(middle - 1) : 0;
  double above = is_coupled && !band_.symmetric ? band_.diagonal(middle - 1) : std::abs(below);
  double largest = std::max(std::abs(above), std::abs(below));
  for (int i = begin; i < end; ++i) largest = std::max(largest, std::abs(values_[i]));
  const double scale = 1 / get_scale_factor(largest, DType::float64);
  above /= scale;
  below /= scale;
  if (band_.symmetric) {
    above = std::sqrt(above);
    below = std::copysign(above, below);
  }
  for (int i = begin; i < end; ++i) {
    values_[i] /= scale;
    weights_[i] = i < middle ? above * last_components_[i] : below * first_components_[i];
  }
  return scale;
}

// Moves all the weight of column `from` to column `to`, and records the rotation in `slot`.
void Deflation::apply_rotation(int from, int to, int slot) {
  const double norm = std::hypot(weights_[from], weights_[to]);
  // Weights that underflow would not define an orthogonal rotation, and are far below every
  // tolerance.
  const bool is_rotation = norm > 1e-290;
  const double sine = is_rotation ? weights_[from] / norm : 0;
  const double shift = (values_[to] - values_[from]) * sine * sine;
  coefficients_[4 * slot + 2] = is_rotation ? weights_[to] / norm : 1;
  coefficients_[4 * slot + 3] = sine;
  merge_columns_[slot].rotated[0] = from;
  merge_columns_[slot].rotated[1] = to;
  values_[from] += shift;
  values_[to] -= shift;
  weights_[from] = 0;
  weights_[to] = norm;
}

void Deflation::plan_merge(const MergeRange& merge) {
  const auto [begin, middle, end] = merge;
  const double scale = load_weights(merge), tolerance = 2 * epsilon_;
  std::vector<int> ascending(end - begin), non_deflated, deflated;
  std::iota(ascending.begin(), ascending.end(), begin);
  int next_rotation = begin;

  // Rotates the two null vectors into one with zero weight, which stays last, and the pole at zero.
  const bool has_zero_pole = !band_.symmetric && middle > begin;
  if (has_zero_pole) {
    apply_rotation(end - 1, middle - 1, next_rotation++);
    weights_[middle - 1] = std::max(weights_[middle - 1], tolerance);
    non_deflated.push_back(middle - 1);
    ascending.pop_back();
    ascending.erase(ascending.begin() + (middle - 1 - begin));
  }
  std::stable_sort(ascending.begin(), ascending.end(),
                   [this](int a, int b) { return values_[a] < values_[b]; });

  // A weight perturbs a symmetric matrix by its magnitude times the norm of all the weights.
  const auto first = weights_.begin() + begin, last = weights_.begin() + end;
  const double weight_norm =
      band_.symmetric ? std::sqrt(std::inner_product(first, last, first, 0.0)) : 1;
  for (const int i : ascending) {
    if (std::abs(weights_[i]) * weight_norm <= tolerance) {
      deflated.push_back(i);
      continue;
    }
    if (has_zero_pole) values_[i] = std::max(values_[i], tolerance);
    if (non_deflated.size() > (has_zero_pole ? 1U : 0U)) {
      const int previous = non_deflated.back();
      const double a = weights_[previous], b = weights_[i];
      if (std::abs((values_[i] - values_[previous]) * a * b) <= tolerance * (a * a + b * b)) {
        apply_rotation(previous, i, next_rotation++);
        deflated.push_back(previous);
        non_deflated.pop_back();
      }
    }
    non_deflated.push_back(i);
  }
  if (has_zero_pole) deflated.push_back(end - 1);

  const int root_count = static_cast<int>(non_deflated.size());
  for (int j = begin; j < end; ++j) {
    MergeColumn& slot = merge_columns_[j];
    slot.merge = merge;
    slot.non_deflated_count = root_count;
    slot.first_rotation = begin;
    slot.last_rotation = next_rotation - 1;
    slot.source =
        j - begin < root_count ? non_deflated[j - begin] : deflated[j - begin - root_count];
    coefficients_[4 * Size{j}] = values_[slot.source];
    coefficients_[4 * Size{j} + 1] = weights_[slot.source];
    scales_[j] = scale;
  }
}

void Deflation::plan_level(const std::vector<MergeRange>& merges) {
  for (const MergeRange& merge : merges) plan_merge(merge);
}

void Deflation::apply_results(const std::vector<double>& results) {
  for (Size j = 0; j < column_count(); ++j) {
    double value = coefficients_[4 * j];
    if (j < merge_columns_[j].merge.begin + merge_columns_[j].non_deflated_count) {
      const double pole = results[2 * j], offset = results[2 * j + 1];
      value = band_.symmetric ? pole + offset : std::sqrt(pole * pole + offset);
    }
    values_[j] = value * scales_[j];
    first_components_[j] = results[2 * (column_count() + j)];
    last_components_[j] = results[2 * (column_count() + j) + 1];
  }
}

std::vector<Size> Deflation::get_descending_order() const {
  std::vector<Size> order(band_.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [this](Size a, Size b) { return values_[a] > values_[b]; });
  return order;
}

}  // namespace gpur
