#include "bridge/download_policy.h"

#include "bridge/r_call.h"

namespace gpur {
namespace {

SEXP get_download_option() {
  static SEXP name = Rf_install("gpuR.download");
  return Rf_GetOption1(name);
}

}  // namespace

bool allows_implicit_downloads() {
  SEXP option = get_download_option();
  return option == R_NilValue || (Rf_isString(option) && Rcpp::as<std::string>(option) == "allow");
}

void report_implicit_download(const Array& array) {
  if (get_download_option() == R_NilValue || array.length() == 0 || array.device().is_host())
    return;
  call_package_function("apply_download_policy",
                        {format_bytes(static_cast<double>(array.byte_size()))});
}

}  // namespace gpur
