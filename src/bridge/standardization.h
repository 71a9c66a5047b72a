// The steps of scale(), on the column statistics of R/array-sweep.R.
#pragma once

#include "gpuR_types.h"

namespace gpur {

// A list of the column statistics `center` and `scale`, or NULL; see compute_standardization().
SEXP compute_column_statistics(SEXP x);

// (x - center) / scale, for two column statistics. `center` may have one value for all columns.
Array standardize_columns(SEXP x, const Rcpp::List& center, const Rcpp::List& scale);

}  // namespace gpur
