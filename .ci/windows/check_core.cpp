// Checks the core as a Windows program: `check_core.exe DRIVER`, where DRIVER is a driver's DLL.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <random>
#include <vector>

#include "algorithms/sort.h"
#include "array/transfer.h"
#include "exec/download.h"
#include "exec/scheduler.h"
#include "linalg/solve.h"
#include "runtime/error.h"
#include "runtime/program/disk_cache.h"

namespace gpur {
namespace {

using Values = std::vector<double>;
constexpr Size order = 70;

Values make_random_values(Size length) {
  static std::mt19937 generator;
  Values values(length);
  for (double& value : values) value = std::uniform_real_distribution<>(-1, 1)(generator);
  return values;
}

Array upload_array(const Values& values, const Shape& shape) {
  Device& device = get_current_device();
  const MatrixRef column = upload_reals(device, DType::float64, values);
  return make_leaf(device, DType::float64, shape, storage::OnDevice{column.buffer});
}

Values download_values(const Array& array) {
  Values values(array.length());
  download(array, values.data(), DType::float64);
  return values;
}

Values multiply_on_host(const Values& a, const Values& b) {
  Values product(order * order);
  for (Size col = 0; col < order; ++col) {
    for (Size k = 0; k < order; ++k) {
      for (Size row = 0; row < order; ++row)
        product[row + col * order] += a[row + k * order] * b[k + col * order];
    }
  }
  return product;
}

bool is_close(const Values& actual, const Values& expected) {
  return std::equal(actual.begin(), actual.end(), expected.begin(), expected.end(),
                    [](double a, double b) { return std::abs(a - b) < 1e-10; });
}

// Large enough for the staging buffers and their threads.
bool check_transfers() {
  const Values values = make_random_values(5'000'003);
  return download_values(upload_array(values, static_cast<Size>(values.size()))) == values;
}

bool check_fused_reduction() {
  const Values values = make_random_values(1001);
  const Array x = upload_array(values, 1001);
  return is_close(download_values(reduce_all(Reduction::sum, elementwise("*", {x, x}))),
                  {std::inner_product(values.begin(), values.end(), values.begin(), 0.0)});
}

bool check_product() {
  const Values a = make_random_values(order * order), b = make_random_values(order * order);
  const Array product = matmul(upload_array(a, {order, order}), upload_array(b, {order, order}));
  return is_close(download_values(product), multiply_on_host(a, b));
}

bool check_inverse() {
  const Values a = make_random_values(order * order);
  Values identity(order * order);
  for (Size index = 0; index < order; ++index) identity[index * (order + 1)] = 1;
  const Array inverse = solve_checked(upload_array(a, {order, order}), std::nullopt, 1e-16).x;
  return is_close(multiply_on_host(a, download_values(inverse)), identity);
}

bool check_sort() {
  Values values = make_random_values(5001);
  const Values sorted = download_values(sort({upload_array(values, 5001)}, false).values);
  std::sort(values.begin(), values.end());
  return sorted == values;
}

bool check_build_error() {
  try {
    get_current_device().get_kernel("invalid", "invalid", [] { return "not OpenCL C"; });
  } catch (const Error& error) {
    return error.is(error_code::build);
  }
  return false;
}

// The second store replaces a file, and its contents would not survive text mode.
bool check_disk_cache() {
  const std::string directory = "cach\xc3\xa9", contents("\r\n\x1a\0\n", 5);
  store_cached(directory, "key", "old contents");
  store_cached(directory, "key", contents);
  return load_cached(directory, "key") == contents && !load_cached(directory, "other key") &&
         std::filesystem::is_directory(L"cach\u00e9");
}

int run_checks() {
  const std::pair<const char*, bool (*)()> checks[] = {{"transfers", check_transfers},
                                                       {"fused reduction", check_fused_reduction},
                                                       {"product", check_product},
                                                       {"inverse", check_inverse},
                                                       {"sort", check_sort},
                                                       {"build error", check_build_error},
                                                       {"disk cache", check_disk_cache}};
  int failure_count = 0;
  for (const auto& [name, check] : checks) {
    bool has_passed = false;
    try {
      has_passed = check();
    } catch (const std::exception& error) {
      std::puts(error.what());
    }
    std::printf("%s: %s\n", name, has_passed ? "passed" : "FAILED");
    std::fflush(stdout);
    failure_count += !has_passed;
  }
  return failure_count;
}

}  // namespace
}  // namespace gpur

int main(int argument_count, char** arguments) {
  if (argument_count != 2) {
    std::puts("usage: check_core.exe DRIVER");
    return EXIT_FAILURE;
  }
  // Only the Windows environment changes; Wine's own loader keeps the Linux value.
  _putenv_s("OCL_ICD_VENDORS", arguments[1]);
  return gpur::run_checks();
}
