#include "bridge/external_matrix.h"

#include <algorithm>

#include "bridge/host_vector.h"
#include "bridge/r_call.h"
#include "runtime/error.h"

namespace gpur {
namespace {

SEXP make_subscript_vector(const std::vector<Size>& indices) {
  SEXP subscript = allocate_host_vector(DType::integer, static_cast<Size>(indices.size()));
  std::transform(indices.begin(), indices.end(), INTEGER(subscript),
                 [](Size index) { return static_cast<int>(index + 1); });
  return subscript;
}

class FunctionSource final : public MatrixSource {
 public:
  FunctionSource(SEXP read_block, DType type, Layout layout)
      : MatrixSource(type, layout), read_block_(read_block) {}

  std::shared_ptr<const void> read(const std::vector<Size>& rows,
                                   const std::vector<Size>& cols) const override {
    const Rcpp::Shield<SEXP> arguments(Rf_allocVector(VECSXP, 2));
    SET_VECTOR_ELT(arguments, 0, make_subscript_vector(rows));
    SET_VECTOR_ELT(arguments, 1, make_subscript_vector(cols));
    const auto block = std::make_shared<Rcpp::RObject>(call_r_function(read_block_, arguments));
    if (get_host_vector_dtype(*block) != type ||
        static_cast<std::size_t>(Rf_xlength(*block)) != rows.size() * cols.size()) {
      fail(error_code::internal, "a block of an external matrix has the wrong type or length");
    }
    return {block, get_readonly_data(*block)};
  }

 private:
  Rcpp::RObject read_block_;
};

}  // namespace

std::shared_ptr<MatrixSource> make_matrix_source(SEXP read_block, DType type,
                                                 MatrixSource::Layout layout) {
  return std::make_shared<FunctionSource>(read_block, type, layout);
}

}  // namespace gpur
