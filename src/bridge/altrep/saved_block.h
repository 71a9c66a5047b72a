// A raw vector that R code fills when its length is requested. R has no other hook that every
// serializer calls, and it then writes a plain raw vector. See R/distributed-serialization.R.
#pragma once

#include <Rcpp/Lightest>

namespace gpur {

void register_saved_block_class();

// `source` is the environment in which fetch_saved_block() stores `bytes`.
SEXP make_saved_block(SEXP source);

}  // namespace gpur
