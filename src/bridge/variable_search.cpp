#include "bridge/variable_search.h"

#include <unordered_map>
#include <vector>

#include "bridge/attributes.h"
#include "bridge/environments.h"
#include "bridge/r_call.h"

namespace gpur {
namespace {

// `*tmp*` is the interpreter's temporary for the assignment in progress.
template <class Visitor>
void for_each_variable(SEXP environment, Visitor visit) {
  static SEXP temporary = Rf_install("*tmp*");
  const Rcpp::Shield<SEXP> names(R_lsInternal3(environment, TRUE, FALSE));
  for (R_xlen_t k = 0; k < Rf_xlength(names); ++k) {
    SEXP symbol = Rf_installChar(STRING_ELT(names, k));
    if (symbol != temporary && symbol != R_DotsSymbol) visit(peek_binding(symbol, environment));
  }
}

class ReferenceCounter {
 public:
  ReferenceCounter(SEXP object, int limit) : object_(object), limit_(limit) {}

  void add_root(SEXP environment) {
    if (visit_counts_[environment]++ == 0) pending_.push_back(environment);
  }

  void visit(SEXP x) {
    if (x == object_) {
      ++reference_count_;
    } else if (TYPEOF(x) == ENVSXP) {
      if (x != R_EmptyEnv && Rf_topenv(R_NilValue, x) != x) add_root(x);
    } else if (TYPEOF(x) == CLOSXP) {
      visit(get_enclosure(x));
    } else if (may_hold_references(x) && visit_counts_[x]++ <= limit_) {
      pending_.push_back(x);  // a list that two variables share counts twice
    }
  }

  bool exceeds_limit() {
    while (!pending_.empty() && reference_count_ <= limit_) {
      SEXP x = pending_.back();
      pending_.pop_back();
      visit_children(x);
    }
    return reference_count_ > limit_;
  }

 private:
  static bool may_hold_references(SEXP x) {
    if (TYPEOF(x) == VECSXP || TYPEOF(x) == S4SXP) return true;
    bool has_attributes = false;
    if (Rf_isVector(x)) for_each_attribute(x, [&](SEXP, SEXP) { has_attributes = true; });
    return has_attributes;
  }

  void visit_children(SEXP x) {
    for_each_attribute(x, [this](SEXP, SEXP value) { visit(value); });
    if (TYPEOF(x) == ENVSXP) {
      for_each_variable(x, [this](SEXP value) { visit(value); });
      visit(get_enclosure(x));
    } else if (TYPEOF(x) == VECSXP) {
      // Null for an ALTREP list that has not computed its elements.
      const auto* elements = static_cast<const SEXP*>(DATAPTR_OR_NULL(x));
      const R_xlen_t length = elements != nullptr ? Rf_xlength(x) : 0;
      for (R_xlen_t k = 0; k < length; ++k) visit(elements[k]);
    }
  }

  SEXP object_;
  int limit_;
  int reference_count_ = 0;
  std::vector<SEXP> pending_;
  std::unordered_map<SEXP, int> visit_counts_;
};

}  // namespace

bool is_bound_in_frame(SEXP object, SEXP frame) {
  bool is_bound = false;
  for_each_variable(frame, [&](SEXP value) { is_bound = is_bound || value == object; });
  return is_bound;
}

bool has_more_references_than(SEXP object, int limit, SEXP frame) {
  const Rcpp::Shield<SEXP> call_stack(call_package_function("get_call_frames"));
  ReferenceCounter counter(object, limit);
  counter.add_root(R_GlobalEnv);
  counter.add_root(frame);
  for (SEXP cell = call_stack; cell != R_NilValue; cell = CDR(cell)) counter.visit(CAR(cell));
  return counter.exceeds_limit();
}

}  // namespace gpur
