// Intentionally empty. Rcpp writes an include of RcppEigen.h into RcppExports.cpp, which uses no
// Eigen type. This file shadows that header, so that only host_linalg/ pays for parsing Eigen.
#pragma once
