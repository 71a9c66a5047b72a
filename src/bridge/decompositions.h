// Converts decompositions to R lists of unclassed device vectors.
#pragma once

#include "gpuR_types.h"
#include "linalg/pivoted_qr.h"
#include "linalg/spectral.h"
#include "primitives/copy.h"

namespace gpur {

// The components of base R's "qr" object.
inline Rcpp::List convert_to_list(PivotedQr qr) {
  for (int& col : qr.pivot) ++col;
  return Rcpp::List::create(
      Rcpp::Named("qr") = to_array(qr.packed), Rcpp::Named("rank") = static_cast<int>(qr.rank),
      Rcpp::Named("qraux") = to_array(qr.qraux), Rcpp::Named("pivot") = qr.pivot);
}

// d, u and v. A component that was not requested is NULL.
inline Rcpp::List convert_to_list(const SpectralDecomposition& decomposition) {
  const auto wrap_component = [](const MatrixRef& matrix) -> Rcpp::RObject {
    return matrix.buffer ? Rcpp::wrap(to_array(matrix)) : R_NilValue;
  };
  return Rcpp::List::create(Rcpp::Named("d") = wrap_component(decomposition.values),
                            Rcpp::Named("u") = wrap_component(decomposition.u),
                            Rcpp::Named("v") = wrap_component(decomposition.v));
}

}  // namespace gpur
