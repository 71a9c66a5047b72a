// A matrix that R code reads in blocks; see R/array-external.R.
#pragma once

#include <Rcpp/Lightest>

#include "array/matrix_source.h"

namespace gpur {

// `read_block` is an R function of 1-based rows and columns, which returns a host vector of `type`.
std::shared_ptr<MatrixSource> make_matrix_source(SEXP read_block, DType type,
                                                 MatrixSource::Layout layout);

}  // namespace gpur
