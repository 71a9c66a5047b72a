#include "bridge/altrep/saved_block.h"

#include <R_ext/Altrep.h>

#include "bridge/r_call.h"

namespace gpur {
namespace {

R_altrep_class_t saved_block_class;

SEXP get_saved_bytes(SEXP block) { return Rf_eval(Rf_install("bytes"), R_altrep_data1(block)); }

R_xlen_t fetch_saved_length(SEXP block) {
  evaluate_in_package(Rf_lang2(Rf_install("fetch_saved_block"), R_altrep_data1(block)));
  return Rf_xlength(get_saved_bytes(block));
}

void* get_saved_data(SEXP block, Rboolean /*writable*/) { return RAW(get_saved_bytes(block)); }

}  // namespace

void register_saved_block_class() {
  // No DllInfo, since R would disable the objects of a library that it unloads.
  saved_block_class = R_make_altraw_class("saved_block", "gpuR", nullptr);
  R_set_altrep_Length_method(saved_block_class, fetch_saved_length);
  R_set_altvec_Dataptr_method(saved_block_class, get_saved_data);
}

SEXP make_saved_block(SEXP source) { return R_new_altrep(saved_block_class, source, R_NilValue); }

}  // namespace gpur
