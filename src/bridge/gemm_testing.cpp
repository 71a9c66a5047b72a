#include "bridge/gemm_testing.h"

#include <algorithm>

#include "blas/gemm/gemm.h"
#include "blas/gemm/tile_kernel.h"
#include "blas/int8/int8_gemm.h"
#include "blas/tuning/tuning_table.h"
#include "bridge/operands.h"
#include "exec/scheduler.h"
#include "runtime/device/device_traits.h"
#include "runtime/error.h"

namespace gpur {
namespace {

// `layout` is c(rows, cols, offset, row stride, column stride, conjugated).
MatrixRef make_strided_ref(const MatrixRef& storage, const std::vector<Size>& layout) {
  const MatrixRef view{storage.buffer, storage.type, layout.at(0), layout.at(1),
                       layout.at(2),   layout.at(3), layout.at(4), layout.at(5) != 0};
  const Size last_index =
      view.offset + (view.rows - 1) * view.row_stride + (view.cols - 1) * view.col_stride;
  if (*std::min_element(layout.begin(), layout.end()) < 0 ||
      (view.length() > 0 && last_index >= storage.length())) {
    fail(error_code::index, "the view exceeds its storage of ", storage.length(), " elements");
  }
  return view;
}

Scalar as_complex_scalar(SEXP x) {
  const Rcomplex value = Rf_asComplex(x);
  return {value.r, value.i};
}

}  // namespace

Array run_test_gemm(SEXP alpha, SEXP beta, const Rcpp::List& storage, const Rcpp::List& views,
                    const std::string& part, const std::string& mirrored) {
  const std::vector<Array> values = convert_operand_list(storage);
  const MatrixRef result = copy_matrix(values.at(2).reshape({values.at(2).length(), 1}));
  const MatrixRef a = make_strided_ref(evaluate(values[0]), views.at(0));
  const MatrixRef b = make_strided_ref(evaluate(values[1]), views.at(1));
  const MatrixRef c = make_strided_ref(result, views.at(2));
  const Triangle triangle = part == "lower" ? Triangle::lower : Triangle::upper;
  if (part == "whole") {
    gemm(as_complex_scalar(alpha), a, b, as_complex_scalar(beta), c);
  } else {
    gemm_triangle(triangle, as_complex_scalar(alpha), a, b, as_complex_scalar(beta), c);
    if (mirrored != "no") {
      mirror_triangle(triangle, c,
                      mirrored == "hermitian" ? Symmetry::hermitian : Symmetry::symmetric);
    }
  }
  return to_array(result);
}

Rcpp::List describe_gpu_model(const std::string& name, int compute_capability) {
  DeviceInfo device;
  device.name = name;
  device.kind = DeviceKind::gpu;
  device.compute_capability = compute_capability;
  device.max_work_group_size = 1024;
  device.local_memory = std::uint64_t{48} * 1024;
  const DeviceTraits traits = get_device_traits(device);
  Rcpp::NumericVector int8_rates;
  for (const blas::Int8KernelConfig& config : blas::list_int8_configs(device)) {
    int8_rates.push_back(config.macs_per_cycle, config.name);
  }
  Rcpp::List description;
  description["has_fp64_tensor_cores"] = traits.has_fp64_tensor_cores;
  description["saturates_without_prefetch"] = traits.saturates_without_prefetch;
  description["float_tuning"] = blas::list_tunings(device, DType::float32).front().name;
  description["double_tuning"] = blas::list_tunings(device, DType::float64).front().name;
  description["int8_rates"] = int8_rates;
  return description;
}

void request_product_kernels(DType type) {
  Device& device = get_current_device();
  const auto ignore_build_failure = [](const auto& build) {
    try {
      build();
    } catch (const Error& error) {
      if (!error.is(error_code::build)) throw;
    }
  };
  const MatrixRef x = MatrixRef::allocate(device, type, 4, 4);
  const auto request_layouts = [&](const blas::Tuning& tuning, const blas::TileShape& shape) {
    for (const MatrixRef& a : {x, x.transposed()}) {
      for (const MatrixRef& b : {x, x.transposed()}) {
        const blas::GemmProblem problem{1, a, b, 0, x};
        const auto request = [&](blas::GemmVariant variant) {
          ignore_build_failure([&] { get_tile_kernel(problem, tuning, shape, variant); });
        };
        const blas::GemmVariant plain = select_gemm_variant(problem, tuning.kernel_kind, shape);
        request(plain);
        if (is_complex(type) || !plain.a_k_major || !plain.b_k_major) continue;
        blas::GemmVariant centered = plain, weighted = plain;
        centered.centered = true;
        weighted.weighted_operands = OperandSet::both;
        request(centered);
        request(weighted);
      }
    }
  };
  const blas::Tuning tuning = blas::list_tunings(device.info(), type).front();
  for (const blas::TileShape& shape : tuning.shapes) request_layouts(tuning, shape);
  for (const blas::TileShape& shape : list_extra_tile_shapes(tuning, device.info(), type))
    request_layouts(tuning, shape);
  for (const blas::Int8KernelConfig& config : blas::list_int8_configs(device.info()))
    ignore_build_failure([&] { get_int8_kernel(device, config); });
}

}  // namespace gpur
