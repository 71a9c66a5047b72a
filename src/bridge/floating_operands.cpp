#include "bridge/floating_operands.h"

#include "bridge/operands.h"
#include "graph/cast.h"

namespace gpur {

std::vector<Array> convert_to_floating_matrices(const std::vector<SEXP>& values) {
  std::vector<Array> matrices = convert_operands(values);
  DType type = DType::logical;
  for (const Array& matrix : matrices) type = promote_types(type, matrix.type());
  if (!is_floating(type)) type = get_default_real_dtype(matrices[0].device());
  for (Array& matrix : matrices)
    matrix = cast(matrix, type).reshape({matrix.rows(), matrix.cols()});
  return matrices;
}

MatrixPair convert_to_floating_pair(SEXP first, SEXP second) {
  if (second == R_NilValue) return {convert_to_floating_matrix(first), std::nullopt};
  const std::vector<Array> matrices = convert_to_floating_matrices({first, second});
  return {matrices[0], matrices[1]};
}

}  // namespace gpur
