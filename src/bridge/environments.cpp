#include "bridge/environments.h"

#include <Rversion.h>

namespace gpur {

SEXP peek_binding(SEXP symbol, SEXP environment) {
#if R_VERSION >= R_Version(4, 6, 0)
  const R_BindingType_t type = R_GetBindingType(symbol, environment);
  const bool has_value = type == R_BindingTypeValue || type == R_BindingTypeForced;
  return has_value ? R_getVar(symbol, environment, FALSE) : R_NilValue;
#else
  if (R_BindingIsActive(symbol, environment)) return R_NilValue;
  SEXP value = Rf_findVarInFrame(environment, symbol);
  if (TYPEOF(value) != PROMSXP) return value;
#if R_VERSION >= R_Version(4, 5, 0)
  return R_NilValue;  // the API of R 4.5 cannot report whether a promise has been forced
#else
  return PRVALUE(value) == R_UnboundValue ? R_NilValue : PRVALUE(value);
#endif
#endif
}

SEXP get_enclosure(SEXP x) {
#if R_VERSION >= R_Version(4, 5, 0)
  return TYPEOF(x) == CLOSXP ? R_ClosureEnv(x) : R_ParentEnv(x);
#else
  return TYPEOF(x) == CLOSXP ? CLOENV(x) : ENCLOS(x);
#endif
}

SEXP get_executable_body(SEXP closure) {
#if R_VERSION >= R_Version(4, 5, 0)
  return R_ClosureBody(closure);
#else
  return BODY(closure);
#endif
}

SEXP find_user_environment(SEXP symbol, SEXP environment, SEXP limit) {
  SEXP top = Rf_topenv(limit, environment);
  for (; environment != top && environment != R_EmptyEnv;
       environment = get_enclosure(environment)) {
    if (R_existsVarInFrame(environment, symbol)) return environment;
  }
  return environment == R_GlobalEnv && R_existsVarInFrame(R_GlobalEnv, symbol) ? R_GlobalEnv
                                                                               : R_NilValue;
}

void remove_bindings(SEXP names, SEXP environment) {
  for (R_xlen_t k = 0; k < Rf_xlength(names); ++k) {
    SEXP symbol = Rf_installChar(STRING_ELT(names, k));
    if (R_existsVarInFrame(environment, symbol)) R_removeVarFromFrame(symbol, environment);
  }
}

void bind_callback(SEXP names, SEXP callback, SEXP environment) {
  static SEXP function_symbol = Rf_install("function"), value_symbol = Rf_install("value");
  const Rcpp::Shield<SEXP> formals(Rf_cons(R_MissingArg, R_NilValue));
  SET_TAG(formals, value_symbol);
  remove_bindings(names, environment);
  for (R_xlen_t k = 0; k < Rf_xlength(names); ++k) {
    SEXP symbol = Rf_installChar(STRING_ELT(names, k));
    const Rcpp::Shield<SEXP> name(Rf_ScalarString(STRING_ELT(names, k)));
    const Rcpp::Shield<SEXP> body(Rf_lang4(callback, name, environment, value_symbol));
    const Rcpp::Shield<SEXP> definition(Rf_lang3(function_symbol, formals, body));
    const Rcpp::Shield<SEXP> accessor(Rf_eval(definition, R_BaseNamespace));
    R_MakeActiveBinding(symbol, accessor, environment);
  }
}

}  // namespace gpur
