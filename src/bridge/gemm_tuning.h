// gpuTune().
#pragma once

#include <Rcpp/Lightest>
#include <string>
#include <vector>

namespace gpur {

// Tunes the current device, and calls `report` with the fields of each trial. Returns whether each
// trial was `chosen`, and whether the results were `saved`. With no `type_names`, it restores the
// built-in table.
Rcpp::List tune_gemm(const std::vector<std::string>& type_names, const Rcpp::Function& report);

}  // namespace gpur
