#include "bridge/deferred_warnings.h"

#include <algorithm>
#include <utility>

#include "bridge/r_call.h"
#include "codegen/warning_checks.h"
#include "graph/ops.h"
#include "runtime/device/warning_flags.h"

namespace gpur {
namespace {

// A call of a function of this package, which is evaluated without a namespace lookup.
SEXP make_preserved_call(const char* function) {
  SEXP name = PROTECT(Rf_mkString("gpuR"));
  SEXP call = PROTECT(Rf_lang1(Rf_eval(Rf_install(function), R_FindNamespace(name))));
  R_PreserveObject(call);
  UNPROTECT(2);
  return call;
}

// A fast necessary condition for are_warnings_suppressed() in R.
bool may_suppress_warnings() {
  static SEXP warn_option = Rf_install("warn"), suppressor = Rf_install("suppressWarnings");
  static SEXP get_calls = nullptr;
  if (Rf_asInteger(Rf_GetOption1(warn_option)) < 0) return true;
  if (get_calls == nullptr) get_calls = make_preserved_call("get_call_stack");
  for (SEXP calls = Rf_eval(get_calls, R_BaseEnv); calls != R_NilValue; calls = CDR(calls)) {
    SEXP function = CAR(CAR(calls));
    const bool is_qualified = TYPEOF(function) == LANGSXP && CAR(function) == R_DoubleColonSymbol;
    if ((is_qualified ? CADDR(function) : function) == suppressor) return true;
  }
  return false;
}

bool are_warnings_suppressed() {
  bool may_suppress = false;
  unwind_protect([&] {
    may_suppress = may_suppress_warnings();
    return R_NilValue;
  });
  return may_suppress && Rf_asLogical(call_package_function("are_warnings_suppressed")) == TRUE;
}

SEXP take_warning_messages() {
  const std::vector<std::string> messages = take_pending_warnings();
  SEXP strings = PROTECT(Rf_allocVector(STRSXP, static_cast<R_xlen_t>(messages.size())));
  R_xlen_t index = 0;
  for (const std::string& message : messages) {
    SET_STRING_ELT(strings, index++, Rf_mkChar(message.c_str()));
  }
  UNPROTECT(1);
  return strings;
}

}  // namespace

Array attach_warning_checks(Array result) {
  std::vector<std::string> messages = get_warning_messages(result);
  if (messages.empty()) return result;
  if (are_warnings_suppressed()) {
    const auto is_warning = [](const std::string& message) {
      return message.rfind(deferred_error_prefix, 0) != 0;
    };
    if (std::all_of(messages.begin(), messages.end(), is_warning)) return result;
    std::replace_if(messages.begin(), messages.end(), is_warning, "");
  }
  enable_warnings(result, std::move(messages));
  return result;
}

Array cast_with_warnings(const Array& array, DType type) {
  return array.type() == type ? array : attach_warning_checks(cast(array, type));
}

void signal_pending_warnings() {
  if (!has_pending_warnings()) return;
  SEXP messages = PROTECT(take_warning_messages());
  evaluate_in_package(Rf_lang2(Rf_install("signal_deferred_warnings"), messages));
  UNPROTECT(1);
}

}  // namespace gpur
