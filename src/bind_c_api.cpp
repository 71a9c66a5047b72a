#include "bridge/c_api.h"

#include "gpuR_types.h"

// [[Rcpp::init]]
void register_c_interface(DllInfo* /*library*/) {
  R_RegisterCCallable("gpuR", "gpuR_api", reinterpret_cast<DL_FUNC>(gpur::get_c_api));
}
