# Stand-ins for the functions that reach other code, or that change or read the search path.

#' @param name `character(1)`. One of `intercepted_names`.
#' @param original `function`.
#' @noRd
make_intercept <- function(name, original) {
  force(original)
  if (name %in% suspending_names) {
    function(...) call_without_layer(original, sys.call(), parent.frame())
  } else if (name %in% c("::", ":::")) {
    function(pkg, name) {
      versions <- offload_state$qualified_versions
      (if (!is.null(versions)) gethash(versions, sys.call())) %||%
        resolve_qualified_name(original, sys.call(), substitute(pkg), substitute(name))
    }
  } else {
    make_closure(original, cpp_get_executable_body(original), make_source_environment())
  }
}

#' The version of what `pkg::name` refers to, which is cached until the statement or mode changes
#' @param original `function`. R's `::` or `:::`.
#' @param call `call`.
#' @param pkg,name `name` or `character(1)`.
#' @noRd
resolve_qualified_name <- function(original, call, pkg, name) {
  value <- do.call(original, list(pkg, name))
  version <- if (offload_state$depth > 0L) select_version(value, as.character(name))
  if (is.null(version)) version <- list(value = value, is_final = is.function(value))
  if (version$is_final && offload_state$depth > 0L) {
    sethash(offload_state$qualified_versions, call, version$value)
  }
  version$value
}

#' Evaluates a call with the user's layer detached
#' @param original `function`.
#' @param call `call`, whose arguments are not evaluated yet.
#' @param frame `environment`.
#' @noRd
call_without_layer <- function(original, call, frame) {
  is_attached <- !is.null(offload_state$user_layer)
  detach_user_layer()
  on.exit(if (is_attached && offload_state$depth > 0L) attach_user_layer())
  is_reached <- is.name(call[[1L]]) && base::identical(frame, globalenv()) &&
    base::identical(get0(as.character(call[[1L]]), frame, mode = "function"), original)
  if (!is_reached) call[[1L]] <- original
  result <- evaluate_code(call, frame)
  if (result$visible) result$value else invisible(result$value)
}

#' An enclosure for `source()` in which `eval()` begins a top-level statement
#' @noRd
make_source_environment <- function() {
  prologue <- as.call(list(begin_sourced_statement, quote(expr), quote(envir)))
  body <- as.call(list(`{`, prologue, cpp_get_executable_body(eval)))
  list2env(list(eval = make_closure(eval, body, .BaseNamespaceEnv)), parent = .BaseNamespaceEnv)
}

#' @param expr An expression.
#' @param envir Any value.
#' @noRd
begin_sourced_statement <- function(expr, envir) {
  if (is.environment(envir)) begin_statement(expr, envir)
}
