// Calls from C++ into R. A longjmp out of R becomes a C++ exception, so that destructors run.
#pragma once

#include <Rcpp/Lightest>
#include <functional>
#include <initializer_list>
#include <string>

#include "bridge/scoped_value.h"

namespace gpur {

// R handles a pending interrupt at the end of any garbage collection, so any allocation could jump
// past destructors. This suspends interrupts while C++ runs, except within unwind_protect().
class InterruptGuard {
 public:
  InterruptGuard();

 private:
  ScopedValue<Rboolean> caller_state_, current_state_;
};

bool are_interrupts_suspended();

// Whether interrupts were suspended before the innermost InterruptGuard, as they are in a
// finalizer.
bool may_be_in_finalizer();

// Runs R API calls that may jump, such as a large allocation, without skipping destructors.
SEXP unwind_protect(const std::function<SEXP()>& body);

// An unevaluated call of `function` with string arguments.
SEXP make_r_call(const char* function, std::initializer_list<std::string> arguments);

// Evaluates `call` in this package's namespace. It may jump.
SEXP evaluate_in_package(SEXP call);

// Calls an R function of this package with string arguments.
SEXP call_package_function(const char* function, std::initializer_list<std::string> arguments = {});

// Calls an R function with a list of arguments. Unlike Rcpp::Function, it can be interrupted.
SEXP call_r_function(SEXP function, SEXP arguments);

// Signals a warning of class gpuR_warning.
inline void warn(const std::string& message) { call_package_function("warn", {message}); }

}  // namespace gpur
