// The header that Rcpp adds to its generated code, by this name. Every binding includes it.
//
// A parameter of a binding may be a gpur::Array (any R vector, converted as by convert_operands()),
// a gpur::DType (passed by name) or a gpur::Size. An Array that a binding returns becomes an
// unclassed device vector, to which new_gpu_object() in R adds a shape and a class.
#pragma once

#include "bridge/altrep/device_vector.h"
#include "bridge/conditions.h"
#include "bridge/operands.h"

// Rcpp's own handler would lose the class of the condition.
#undef BEGIN_RCPP
#undef END_RCPP
#define BEGIN_RCPP return gpur::run_binding(__func__, [&]() -> SEXP {
#define END_RCPP \
  });
