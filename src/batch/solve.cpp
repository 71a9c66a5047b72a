// Batched factorizations. Each runs in registers, in work-groups, or, for a few large members,
// sequentially with the dense routines.
#include <cmath>

#include "algorithms/scaling.h"
#include "algorithms/subset.h"
#include "array/na.h"
#include "array/transfer.h"
#include "batch/launch.h"
#include "batch/status.h"
#include "exec/download.h"
#include "exec/scheduler.h"
#include "linalg/cholesky.h"
#include "linalg/solve.h"
#include "primitives/copy.h"
#include "runtime/error.h"

namespace gpur::batch {
namespace {

constexpr Size probe_count = 3;  // PROBE_COUNT in batch/batch.cl

// A work-group uses one compute unit, so its time grows with the flop count. A dense routine uses
// the whole device, and its time grows with the order, through its chain of launches.
bool should_solve_sequentially(const MatrixRef& a, Size rhs_count, Size batch_size) {
  const Size n = a.rows;
  if (!is_addressable(std::max(n, a.col_stride), 2 * n + rhs_count + probe_count)) return true;
  const Size work_per_row = n * (n / 3 + rhs_count);
  const Device& device = a.device();
  if (device.is_cpu()) return n >= 512 || (batch_size == 1 && work_per_row >= Size{1} << 16);
  return batch_size <= work_per_row >> 16;
}

// Calls `solve_member(k, destination)` for each member, which writes its result and returns its
// status.
template <class Function>
BatchResult solve_sequentially(const Batch& result, const Function& solve_member) {
  std::vector<Failure> failures;
  for (Size k = 0; k < result.batch_size; ++k) {
    const MatrixStatus status = solve_member(k, result.get_matrix(k));
    if (status == MatrixStatus::ok) continue;
    fill(result.get_matrix(k), na_double());
    failures.push_back({k, status});
  }
  return {result.to_array(), failures};
}

MatrixStatus solve_dense(const MatrixRef& a, const std::optional<MatrixRef>& b, double tolerance,
                         const MatrixRef& destination) {
  const Array matrix = to_array(a);
  if (read_scalar(reduce_all(Reduction::all, elementwise("is.finite", {matrix}))) == 0.0) {
    return MatrixStatus::not_finite;
  }
  try {
    copy(evaluate_matrix(solve_checked(matrix, b, tolerance).x), destination);
    return MatrixStatus::ok;
  } catch (const Error& error) {
    if (!error.is(error_code::numerical)) throw;
    return MatrixStatus::singular;
  }
}

Batch make_identity_batch(const MatrixRef& a) {
  const Batch identity = Batch::allocate(a, a.rows, a.rows, 1);
  fill(identity.first, 0, 1);
  return identity;
}

// A single large matrix is factored once, and the members of b are solved as one wide matrix.
bool should_factor_once(const Batch& a, const Batch& b) {
  return a.batch_size == 1 && b.batch_size > 1 && a.first.rows > 64 &&
         b.stride == b.first.col_stride * b.first.cols;
}

Batch concatenate_members(const Batch& b) {
  MatrixRef wide = b.first;
  wide.cols *= b.batch_size;
  return {wide, 1, b.stride * b.batch_size};
}

BatchResult broadcast_failure(BatchResult shared, Size batch_size) {
  for (Size k = 1; k < batch_size && !shared.failures.empty(); ++k) {
    shared.failures.push_back({k, shared.failures[0].status});
  }
  return shared;
}

Subscript make_failure_subscript(Device& device, const std::vector<Failure>& failures) {
  std::vector<int> indices;
  indices.reserve(failures.size());
  for (const Failure& failure : failures) indices.push_back(static_cast<int>(failure.batch_index));
  return {static_cast<Size>(indices.size()), 0, 0,
          to_array(upload(device, DType::integer, indices))};
}

// The elements that a work-group needs for a matrix, and for the right-hand sides or the identity.
Size get_solve_workspace_length(Size n, Size rhs_count) {
  return n * (n + std::max(n, rhs_count + probe_count));
}

// Determinant k is fractions[k] * 2^exponents[k].
struct SplitDeterminants {
  Array fractions, exponents;
};

SplitDeterminants launch_determinants(const Batch& a) {
  const Size n = a.first.rows;
  const MatrixRef fractions = MatrixRef::allocate(a.first.device(), a.first.type, a.batch_size);
  const MatrixRef exponents = MatrixRef::allocate(a.first.device(), DType::integer, a.batch_size);
  const Arguments arguments =
      pack_arguments(a.batch_size, static_cast<int>(n), a, fractions.buffer, exponents.buffer);
  if (!try_launch_per_sub_group(BatchOp::determinant, a.first, a.batch_size, 0, arguments)) {
    launch_per_work_group(BatchOp::determinant, a.first, a.batch_size, n * n, arguments);
  }
  return {to_array(fractions), to_array(exponents)};
}

BatchResult solve_unscaled(const Batch& a, const Batch& b, double tolerance) {
  if (should_factor_once(a, b))
    return broadcast_failure(solve_unscaled(a, concatenate_members(b), tolerance), b.batch_size);
  const MatrixRef& prototype = a.first;
  const Size n = prototype.rows, rhs_count = b.first.cols, batch_size = broadcast_batch_size(a, b);
  const Batch x = Batch::allocate(prototype, n, rhs_count, batch_size);
  if (batch_size == 0 || should_solve_sequentially(prototype, rhs_count, batch_size)) {
    return solve_sequentially(x, [&](Size k, const MatrixRef& destination) {
      return solve_dense(a.get_matrix(k), b.get_matrix(k), tolerance, destination);
    });
  }
  const StatusBuffer statuses(prototype.device(), batch_size);
  Arguments arguments =
      pack_arguments(batch_size, static_cast<int>(n), a, b, static_cast<int>(rhs_count),
                     make_scalar_argument(tolerance, prototype.type), x.first.buffer, statuses);
  if (!try_launch_per_work_item(prototype, batch_size, rhs_count, arguments) &&
      !try_launch_per_sub_group(BatchOp::solve, prototype, batch_size, rhs_count + probe_count,
                                arguments)) {
    arguments.emplace_back(0);
    launch_per_work_group(BatchOp::solve, prototype, batch_size,
                          get_solve_workspace_length(n, rhs_count), arguments);
  }
  return {x.to_array(), statuses.read_failures()};
}

BatchResult invert_unscaled(const Batch& a, double tolerance) {
  const MatrixRef& prototype = a.first;
  const Size n = prototype.rows;
  const Batch x = Batch::allocate(prototype, n, n, a.batch_size);
  if (a.batch_size == 0 || should_solve_sequentially(prototype, n, a.batch_size)) {
    return solve_sequentially(x, [&](Size k, const MatrixRef& destination) {
      return solve_dense(a.get_matrix(k), std::nullopt, tolerance, destination);
    });
  }
  const StatusBuffer statuses(prototype.device(), a.batch_size);
  const auto order = static_cast<int>(n);
  const Argument min_rcond = make_scalar_argument(tolerance, prototype.type);
  if (!try_launch_per_sub_group(
          BatchOp::invert, prototype, a.batch_size, 0,
          pack_arguments(a.batch_size, order, a, min_rcond, x.first.buffer, statuses))) {
    launch_per_work_group(
        BatchOp::solve, prototype, a.batch_size, get_solve_workspace_length(n, n),
        pack_arguments(a.batch_size, order, a, a, order, min_rcond, x.first.buffer, statuses, 1));
  }
  return {x.to_array(), statuses.read_failures()};
}

// For each member, a power of two that brings its norm into the range of classify_system() in
// batch/batch.cl, or 1 if it has not failed for its norm.
std::vector<double> get_retry_factors(const BatchResult& result, Size batch_size) {
  std::vector<double> factors;
  if (!is_single(result.values.type())) return factors;
  for (const Failure& failure : result.failures) {
    if (failure.status != MatrixStatus::not_finite) continue;
    factors.resize(batch_size, 1);
    factors[failure.batch_index] = 0x1p-48;
  }
  return factors;
}

// Multiplies member k by factors[k]. A batch of one member is broadcast.
Batch scale_members(const Batch& x, const std::vector<double>& factors) {
  const auto batch_size = static_cast<Size>(factors.size());
  const Array members = recycle(x.to_array(), {x.first.length(), batch_size});
  return Batch::from_array(apply_column_scale_factors(members, factors), x.first.rows, x.first.cols,
                           batch_size);
}

// Multiplies both sides of system k by factors[k].
std::pair<Batch, Batch> scale_systems(const Batch& a, const Batch& b, std::vector<double> factors) {
  factors.resize(broadcast_batch_size(a, b), double{factors[0]});
  return {scale_members(a, a.batch_size == 1 ? std::vector{factors[0]} : factors),
          scale_members(b, factors)};
}

BatchResult scale_results(const BatchResult& result, const std::vector<double>& factors) {
  const auto batch_size = static_cast<Size>(factors.size());
  const Array values = result.values.reshape({result.values.length() / batch_size, batch_size});
  // A product may turn NA into NaN.
  return {elementwise("ifelse", {elementwise("is.na", {values}), values,
                                 apply_column_scale_factors(values, factors)}),
          result.failures};
}

// See find_flush_scale_factors(). Members that it has scaled need no further factor.
std::vector<double> find_flush_factors(const Batch& a) {
  if (!a.first.device().info().flushes_subnormals) return {};
  return find_flush_scale_factors(a.to_array().reshape({a.first.length(), a.batch_size}));
}

}  // namespace

BatchResult solve(const Batch& a, const Batch& b, double tolerance) {
  if (const std::vector<double> factors = find_flush_factors(a);
      !factors.empty() && b.batch_size * b.first.length() > 0) {
    const auto [scaled_a, scaled_b] = scale_systems(a, b, factors);
    return solve(scaled_a, scaled_b, tolerance);
  }
  BatchResult result = solve_unscaled(a, b, tolerance);
  const std::vector<double> factors = get_retry_factors(result, broadcast_batch_size(a, b));
  if (factors.empty()) return result;
  const auto [scaled_a, scaled_b] = scale_systems(a, b, factors);
  return solve_unscaled(scaled_a, scaled_b, tolerance);
}

BatchResult invert(const Batch& a, double tolerance) {
  if (const std::vector<double> factors = find_flush_factors(a); !factors.empty())
    return scale_results(invert(scale_members(a, factors), tolerance), factors);
  BatchResult result = invert_unscaled(a, tolerance);
  const std::vector<double> factors = get_retry_factors(result, a.batch_size);
  if (factors.empty()) return result;
  return scale_results(invert_unscaled(scale_members(a, factors), tolerance), factors);
}

BatchResult cholesky(const Batch& a) {
  if (std::vector<double> factors = find_flush_factors(a); !factors.empty()) {
    const BatchResult result = cholesky(scale_members(a, factors));
    for (double& factor : factors) factor = 1 / std::sqrt(factor);
    return scale_results(result, factors);
  }
  const MatrixRef& prototype = a.first;
  const Batch u = Batch::allocate(prototype, prototype.rows, prototype.rows, a.batch_size);
  if (a.batch_size == 0 || should_solve_sequentially(prototype, 0, a.batch_size)) {
    return solve_sequentially(u, [&](Size k, const MatrixRef& destination) {
      copy(a.get_matrix(k), destination);
      return gpur::cholesky(Triangle::upper, destination) == 0 ? MatrixStatus::ok
                                                               : MatrixStatus::indefinite;
    });
  }
  const StatusBuffer statuses(prototype.device(), a.batch_size);
  const Arguments arguments =
      pack_arguments(a.batch_size, static_cast<int>(prototype.rows), a, u.first.buffer, statuses);
  if (!try_launch_per_sub_group(BatchOp::cholesky, prototype, a.batch_size, 0, arguments)) {
    launch_per_work_group(BatchOp::cholesky, prototype, a.batch_size, u.stride, arguments);
  }
  return {u.to_array(), statuses.read_failures()};
}

BatchResult solve_triangular(const Batch& a, Triangle triangle, bool transposed, const Batch& b) {
  if (const std::vector<double> factors = find_flush_factors(a);
      !factors.empty() && b.batch_size * b.first.length() > 0) {
    const auto [scaled_a, scaled_b] = scale_systems(a, b, factors);
    return solve_triangular(scaled_a, triangle, transposed, scaled_b);
  }
  if (should_factor_once(a, b)) {
    return broadcast_failure(solve_triangular(a, triangle, transposed, concatenate_members(b)),
                             b.batch_size);
  }
  const MatrixRef& prototype = a.first;
  const Size n = prototype.rows, rhs_count = b.first.cols, batch_size = broadcast_batch_size(a, b);
  const Batch x = Batch::allocate(prototype, n, rhs_count, batch_size);
  if (batch_size * rhs_count == 0) return {x.to_array(), {}};
  if (should_solve_sequentially(prototype, rhs_count, batch_size) ||
      !is_addressable(b.first.col_stride, rhs_count)) {
    return solve_sequentially(x, [&](Size k, const MatrixRef& destination) {
      const TriangularRef t{a.get_matrix(k), triangle};
      if (find_first_on_diagonal(gpur::DiagonalCheck::zero, t.matrix) > 0)
        return MatrixStatus::singular;
      copy(b.get_matrix(k), destination);
      solve_left(transposed ? t.transposed() : t, destination);
      return MatrixStatus::ok;
    });
  }
  const StatusBuffer statuses(prototype.device(), batch_size);
  const Arguments arguments = pack_arguments(
      batch_size, static_cast<int>(n), a, static_cast<int>(triangle == Triangle::upper),
      static_cast<int>(transposed), b, static_cast<int>(rhs_count), x.first.buffer, statuses);
  if (!try_launch_per_sub_group(BatchOp::triangular, prototype, batch_size, rhs_count, arguments)) {
    launch_per_work_group(BatchOp::triangular, prototype, batch_size, 0, arguments);
  }
  return {x.to_array(), statuses.read_failures()};
}

BatchResult invert_from_cholesky(const Batch& u) {
  const Size n = u.first.rows;
  const BatchResult inverted =
      solve_triangular(u, Triangle::upper, false, make_identity_batch(u.first));
  const Batch x = Batch::from_array(inverted.values, n, n, u.batch_size);
  const Array values = matmul(x, x.transposed());
  if (inverted.failures.empty()) return {values, {}};
  // Arithmetic may turn NA into NaN, so the failed members are overwritten.
  Device& device = values.device();
  const Selection failed{
      {n * n, values.length() / (n * n)},
      {Subscript::all(n * n), make_failure_subscript(device, inverted.failures)}};
  return {replace_subset(values, failed, make_constant(device, values.type(), na_double())),
          inverted.failures};
}

Determinants compute_determinants(const Batch& a, bool logarithm) {
  const MatrixRef& prototype = a.first;
  Device& device = prototype.device();
  const Size n = prototype.rows;
  const DType modulus_type = device.info().has_double ? DType::float64 : DType::float32;
  if (n == 0 || a.batch_size == 0) {
    return {make_constant(device, modulus_type, logarithm ? 0 : 1, a.batch_size),
            make_constant(device, DType::integer, 1, a.batch_size)};
  }
  if (should_solve_sequentially(prototype, 0, a.batch_size)) {
    std::vector<double> moduli;
    std::vector<int> signs;
    for (Size k = 0; k < a.batch_size; ++k) {
      const Determinant determinant = compute_determinant(to_array(a.get_matrix(k)), logarithm);
      moduli.push_back(determinant.modulus);
      signs.push_back(determinant.sign);
    }
    const MatrixRef device_moduli = MatrixRef::allocate(device, modulus_type, a.batch_size);
    upload(moduli.data(), DType::float64, device_moduli);
    return {to_array(device_moduli), to_array(upload(device, DType::integer, signs))};
  }

  std::vector<double> factors = find_flush_factors(a);
  const SplitDeterminants split =
      launch_determinants(factors.empty() ? a : scale_members(a, factors));
  const auto real_constant = [&](double value) {
    return make_constant(device, modulus_type, value);
  };
  const auto integer_constant = [&](int value) {
    return make_constant(device, DType::integer, value);
  };
  const Array fraction = cast(split.fractions, modulus_type);
  Array exponent = cast(split.exponents, modulus_type);
  if (!factors.empty()) {
    for (double& factor : factors) factor = static_cast<double>(n) * std::log2(factor);
    exponent = elementwise("-", {exponent, to_array(upload_reals(device, modulus_type, factors))});
  }
  const Array abs_fraction = elementwise("abs", {fraction});
  const Array moduli =
      logarithm ? elementwise("+", {elementwise("log", {abs_fraction}),
                                    elementwise("*", {exponent, real_constant(std::log(2.0))})})
                : elementwise("*", {abs_fraction, elementwise("^", {real_constant(2), exponent})});
  const Array is_negative =
      elementwise("&", {elementwise("<", {fraction, real_constant(0)}),
                        elementwise("!", {elementwise("is.na", {fraction})})});
  return {moduli, elementwise("ifelse", {is_negative, integer_constant(-1), integer_constant(1)})};
}

}  // namespace gpur::batch
