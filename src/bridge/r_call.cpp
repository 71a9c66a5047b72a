#include "bridge/r_call.h"

// For R_interrupts_suspended.
#include <R_ext/GraphicsEngine.h>

#include <utility>

namespace gpur {
namespace {

Rboolean suspended_by_caller = FALSE;

}  // namespace

InterruptGuard::InterruptGuard()
    : caller_state_(suspended_by_caller, R_interrupts_suspended),
      current_state_(R_interrupts_suspended, TRUE) {}

bool are_interrupts_suspended() { return R_interrupts_suspended != FALSE; }

bool may_be_in_finalizer() { return suspended_by_caller == TRUE; }

SEXP unwind_protect(const std::function<SEXP()>& body) {
  // After a jump, R restores the flag itself.
  return Rcpp::unwindProtect([&] {
    const Rboolean previous = std::exchange(R_interrupts_suspended, suspended_by_caller);
    SEXP result = body();
    R_interrupts_suspended = previous;
    return result;
  });
}

SEXP make_r_call(const char* function, std::initializer_list<std::string> arguments) {
  const Rcpp::Shield<SEXP> call(Rf_lcons(Rf_install(function), R_NilValue));
  SEXP last = call;
  for (const std::string& argument : arguments) {
    last = SETCDR(last, Rf_cons(Rf_mkString(argument.c_str()), R_NilValue));
  }
  return call;
}

SEXP evaluate_in_package(SEXP call) {
  PROTECT(call);
  SEXP name = PROTECT(Rf_mkString("gpuR"));
  SEXP result = Rf_eval(call, R_FindNamespace(name));
  UNPROTECT(2);
  return result;
}

SEXP call_package_function(const char* function, std::initializer_list<std::string> arguments) {
  return unwind_protect([&] { return evaluate_in_package(make_r_call(function, arguments)); });
}

SEXP call_r_function(SEXP function, SEXP arguments) {
  return unwind_protect([&] {
    return evaluate_in_package(Rf_lang3(Rf_install("call_with_args"), function, arguments));
  });
}

}  // namespace gpur
