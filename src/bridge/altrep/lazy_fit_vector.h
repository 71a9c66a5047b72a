// The large components of a fitted model. Both R and gpuR treat them as host double vectors, but
// their elements are downloaded only when they are read. The first rows are always on the host,
// since most methods of stats read only those rows of `qr` and `effects`.
#pragma once

#include <Rcpp/Lightest>

namespace gpur {

void register_lazy_fit_vector_class();

// The elements of `source`, which has `row_count` rows and begins with the double matrix `head`. If
// `source` is NULL, only `head` can be read. `attributes` are set in order.
SEXP make_lazy_fit_vector(SEXP source, SEXP head, double row_count, const Rcpp::List& attributes);

// The device vector of a lazy fit vector that has not been downloaded, or nullptr for any other
// `x`.
SEXP find_lazy_fit_source(SEXP x);

}  // namespace gpur
