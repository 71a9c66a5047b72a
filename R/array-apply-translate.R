# Runs a user's function once, on all slices together; see docs/apply.md.
#
# R evaluates a rewritten copy of the function, and so matches arguments and forces promises as
# usual. Every call in the copy goes through `slice_functions`, and any other raises an error before
# it runs. So the copy has no side effect, and after any error the host can start afresh.

# Each group of slices that takes its own branches is one more evaluation of the function.
max_branch_groups <- 16L

# These bound the time that a long loop or a deep recursion spends on small launches.
max_translated_calls <- 2000L
max_translated_depth <- 24L

#' Evaluates `f` for all slices, and passes its results to `combine`
#' @param f `function`.
#' @param arguments `list`. Its arguments after the first.
#' @param job `environment`, as from `new_slice_job()`.
#' @param make_input `function`. Returns the first argument, given a batch.
#' @param combine `function`. Accepts a `list` of slice sets, which together cover all slices.
#' @return A `list` of the `value` or the `reason` why there is none, the `warnings` of the
#'   computation, and the `promise_warnings` of the user's promises, which the host cannot repeat.
#' @noRd
try_slice_translation <- function(f, arguments, job, make_input, combine) {
  force(arguments)
  evaluate_group <- function(indices) {
    batch <- new_slice_batch(job, indices)
    divergence <- tryCatch(
      {
        callee <- translate_function_value(f, NULL, job)
        result <- call_with_args(callee, c(list(make_input(batch)), arguments))
        return(list(compact_slices(as_slices(result, batch))))
      },
      gpuR_divergence = identity
    )
    job$group_count <- job$group_count + 1L
    if (job$group_count > max_branch_groups) {
      stop_translation("the slices take more than ", max_branch_groups, " different paths")
    }
    job$depth <- 0L
    c(evaluate_group(indices[divergence$test]), evaluate_group(indices[!divergence$test]))
  }
  evaluate_all <- function() {
    value <- combine(evaluate_group(seq_len(job$count)))
    # Base R must repeat an offloaded call that warns, so the warning cannot wait for a read.
    if (job$is_offloaded) cpp_synchronize(list(value))
    value
  }
  outcome <- tryCatch(
    list(value = withCallingHandlers(
      charge_to_current_span(evaluate_all()),
      warning = function(condition) defer_warning(condition, job, "warnings")
    )),
    error = function(error) {
      if (inherits(error, paste0("gpuR_", c("driver", "build", "internal"), "_error"))) stop(error)
      subject <- if (is.null(job$call)) "FUN" else paste0("`", format_excerpt(job$call), "`")
      list(reason = paste0("cannot translate ", subject, ": ", conditionMessage(error)))
    }
  )
  c(outcome, list(warnings = job$warnings, promise_warnings = job$promise_warnings))
}

#' The state of one call of `apply()`, `sapply()` or `vapply()`
#' @param count `numeric(1)`. The number of slices.
#' @param prototype A gpuR object, which sets the device, precision and family. It is forced late.
#' @param is_offloaded `logical(1)`. Whether `with_gpu()` routed the call.
#' @noRd
new_slice_job <- function(count, prototype, is_offloaded) {
  job <- list2env(parent = emptyenv(), list(
    count = count, is_offloaded = is_offloaded, group_count = 1L, call_count = 0L, depth = 0L
  ))
  delayedAssign("prototype", prototype, assign.env = job)
  job
}

#' The slices of one evaluation, and the `results` of its calls so far
#' @param job `environment`.
#' @param indices `integer`. Ascending, among the slices of `job`.
#' @noRd
new_slice_batch <- function(job, indices) {
  list2env(list(job = job, indices = indices, count = length(indices)), parent = emptyenv())
}

#' @param condition A warning, which is muffled.
#' @param job `environment`.
#' @param field `character(1)`. The list of `job` that receives it.
#' @noRd
defer_warning <- function(condition, job, field) {
  job[[field]] <- c(job[[field]], list(condition))
  tryInvokeRestart("muffleWarning")
}

#' The value of a translated call on gpuR objects, or `NULL`, after signalling its warnings
#' @param outcome `list`, as from `try_slice_translation()`.
#' @noRd
get_translated_value <- function(outcome) {
  is_translated <- is.null(outcome$reason)
  for (condition in c(outcome$promise_warnings, if (is_translated) outcome$warnings)) {
    warning(condition)
  }
  outcome$value
}

#' The same for `compute_on_device()`, which leaves a call that warns or fails to base R
#' @inheritParams get_translated_value
#' @noRd
get_offloaded_value <- function(outcome) {
  value <- outcome$value
  reason <- outcome$reason %||% if (length(outcome$warnings) > 0L) outcome$warnings[[1L]]$message
  if (!is.null(reason)) value <- simpleError(reason)
  value <- remove_device_classes(value)
  warnings <- outcome$promise_warnings
  if (!is.null(warnings)) attr(value, "offload_warnings") <- warnings
  value
}

#' @param ... `character`. Why the current call cannot be translated.
#' @noRd
stop_translation <- function(...) stop(simpleError(paste0(...)))

#' The value that a condition has in every slice
#'
#' If the slices disagree, this ends the evaluation, which is repeated for each side. So a branch
#' sees only its own slices, and can neither warn about the others nor change their type.
#' @param condition Any value.
#' @noRd
decide_condition <- function(condition) {
  if (!is_slices(condition)) {
    return(condition)
  }
  condition <- compact_slices(condition)
  if (condition$length != 1L) stop_translation("the condition has length > 1")
  test <- cpp_cast(condition$values, "logical")
  extremes <- cpp_reduce("range", test, FALSE)
  if (anyNA(extremes)) stop_translation("the condition is NA for some slice")
  if (extremes[1L] != extremes[2L]) {
    stop(base::structure(list(test = to_host(test)), class = c("gpuR_divergence", "condition")))
  }
  extremes[1L] == 1L
}

#' The function to call in place of `f`
#' @param f `function`.
#' @param site `call` or `NULL`. The user's call, which a failure is attributed to.
#' @param job `environment`.
#' @param name `character(1)` or `NULL`. The name by which it is called.
#' @param env `environment`. That of the call.
#' @noRd
translate_function_value <- function(f, site, job, name = NULL, env = globalenv()) {
  job$call <- site
  if (offload_state$depth > 0L) f <- gethash(offload_state$originals, f, f)
  standard_name <- find_slice_function_name(f, name)
  if (is.null(standard_name)) {
    is_standard <- is.primitive(f) || isS4(f) || is_primitive_router(f) ||
      environmentName(environment(f)) %in% library_packages
    if (is_standard || is.object(f)) stop_translation("the function has no whole-array equivalent")
    if (isdebugged(f)) stop_translation("the function is being debugged")
    return(translate_closure(f, NULL, job))
  }
  if (!is.primitive(baseenv()[[standard_name]]) && has_user_method(standard_name, env)) {
    stop_translation("it would call one of your S3 methods")
  }
  definition <- slice_functions[[standard_name]]$definition
  if (!is.null(definition)) {
    return(translate_closure(definition(), site %||% as.name(standard_name), job))
  }
  function(...) {
    arguments <- list_dots(...)
    job$call <- site %||% as.name(standard_name)
    job$call_count <- job$call_count + 1L
    if (job$call_count > max_translated_calls) {
      stop_translation("FUN makes more than ", max_translated_calls, " calls")
    }
    result <- call_slice_function(standard_name, arguments)
    job$call <- NULL
    result
  }
}

#' The rewritten copy of a closure
#' @param f `function`.
#' @param site An expression or `NULL`. If set, it stands for every call in `f` in a failure.
#' @param job `environment`.
#' @noRd
translate_closure <- function(f, site, job) {
  scope <- list(job = job, site = site, env = environment(f), parameters = names(formals(f)))
  body <- translate_slice_expr(body(f), scope)
  # R's JIT compiler would spend longer on a visible body than the device does on the data.
  run_body <- function() {
    job$call <- site
    job$depth <- job$depth + 1L
    if (job$depth > max_translated_depth) stop_translation("the calls are nested too deeply")
    on.exit(job$depth <- job$depth - 1L)
    do.call(`(`, list(body), envir = parent.frame())
  }
  defaults <- lapply(formals(f), translate_slice_expr, scope)
  as.function.default(c(defaults, make_inline_call(run_body)), environment(f))
}

#' @param expr An expression.
#' @param scope `list`. The `job`, `site`, enclosure `env` and `parameters` of its function.
#' @noRd
translate_slice_expr <- function(expr, scope) {
  if (is.name(expr)) {
    name <- as.character(expr)
    if (!nzchar(name) || any(name == scope$parameters) || startsWith(name, "..")) {
      return(expr)
    }
    return(make_inline_call(function() read_slice_variable(name, parent.frame(), scope$job)))
  }
  if (!is.call(expr)) {
    return(expr)
  }
  name <- if (is.name(expr[[1L]])) as.character(expr[[1L]]) else ""
  is_special <- !is.null(slice_special_forms[[name]]) &&
    is_standard_or_router(name, get0(name, scope$env, mode = "function"))
  if (is_special) {
    return(slice_special_forms[[name]](expr, scope))
  }
  as.call(c(translate_callee(expr[[1L]], expr, scope), translate_slice_arguments(expr, scope)))
}

translate_slice_arguments <- function(expr, scope) {
  lapply(as.list(expr)[-1L], translate_slice_expr, scope)
}

#' An expression for the translated function of a call
#' @param callee An expression. The function.
#' @param expr `call`.
#' @inheritParams translate_slice_expr
#' @noRd
translate_callee <- function(callee, expr, scope) {
  site <- scope$site %||% expr
  if (!is.name(callee)) {
    translate <- function(f) {
      if (!is.function(f)) stop_translation("it does not call a function")
      translate_function_value(f, site, scope$job)
    }
    return(make_attributed_call(translate, expr, scope, callee))
  }
  name <- as.character(callee)
  make_inline_call(function() {
    assign("call", site, scope$job)
    f <- get(name, parent.frame(), mode = "function")
    translate_function_value(f, site, scope$job, name, parent.frame())
  })
}

#' The value of a variable, unless reading it could run code each time
#' @param name `character(1)`.
#' @param env,job `environment`.
#' @noRd
read_slice_variable <- function(name, env, job) {
  keep_warning <- function(condition) {
    if (base::identical(condition$call, quote(get(name, env)))) condition$call <- NULL
    defer_warning(condition, job, "promise_warnings")
  }
  is_layer <- function(layer) base::identical(layer$bindings, env)
  while (!base::identical(env, emptyenv())) {
    if (exists(name, env, inherits = FALSE)) {
      if (!bindingIsActive(name, env)) {
        return(withCallingHandlers(get(name, env), warning = keep_warning))
      }
      if (is.null(Find(is_layer, list_layers()))) break
    }
    env <- parent.env(env)
  }
  job$call <- as.name(name)
  stop_translation("it is an active binding, or does not exist")
}

#' An expression that applies `f` to translated expressions, on behalf of `expr`
#' @param f `function`. Its arguments are lazy.
#' @param ... Expressions of the user.
#' @inheritParams translate_callee
#' @noRd
make_attributed_call <- function(f, expr, scope, ...) {
  site <- scope$site %||% expr
  call_attributed <- function(first = NULL, ...) {
    force(first)
    assign("call", site, scope$job)
    f(first, ...)
  }
  as.call(c(call_attributed, lapply(list(...), translate_slice_expr, scope)))
}

make_failing_call <- function(expr, scope, reason) {
  make_attributed_call(function(...) stop_translation(reason), expr, scope)
}

#' A special form whose parts are translated, and whose part `index` passes through `check`
#' @param index `integer(1)` or `NULL`.
#' @param check `function`.
#' @param first `integer(1)`. The first part that is an expression.
#' @noRd
make_control_form <- function(index = NULL, check = NULL, first = 2L) {
  function(expr, scope) {
    parts <- as.list(expr)
    for (k in setdiff(seq_along(parts)[-seq_len(first - 1L)], index)) {
      parts[k] <- lapply(parts[k], translate_slice_expr, scope)
    }
    if (!is.null(index)) parts[[index]] <- make_attributed_call(check, expr, scope, parts[[index]])
    as.call(c(baseenv()[[as.character(parts[[1L]])]], parts[-1L]))
  }
}

require_uniform <- function(x) if (is_slices(x)) stop_translation("it depends on the slice") else x

#' `&&` or `||`
#' @param operator `character(1)`. `"&"` or `"|"`.
#' @noRd
make_short_circuit_form <- function(operator) {
  evaluate <- function(x, y) {
    apply_to_scalar <- function(name, ...) {
      value <- call_slice_function(name, list(...))
      if (count_slice_elements(value) != 1L) stop_translation("an operand is not of length 1")
      if (is_slices(value)) set_slice_attributes(compact_slices(value), NULL) else as.vector(value)
    }
    # R evaluates `y` unless `x` decides the result whether `y` is TRUE or FALSE.
    bound <- apply_to_scalar(operator, x, NA)
    needs_second <- decide_condition(apply_to_scalar("is.na", bound))
    if (needs_second) apply_to_scalar(operator, x, y) else bound
  }
  function(expr, scope) make_attributed_call(evaluate, expr, scope, expr[[2L]], expr[[3L]])
}

#' `name <- value`, or `f(name, ...) <- value`
#' @inheritParams translate_callee
#' @noRd
translate_slice_assignment <- function(expr, scope) {
  target <- expr[[2L]]
  variable <- if (is.call(target) && length(target) > 1L) target[[2L]] else target
  is_simple <- is.name(variable) && !as.character(variable) %in% names(slice_special_forms)
  if (!is_simple || is.call(target) && !is.name(target[[1L]])) {
    return(make_failing_call(expr, scope, "the target is not a variable or a part of one"))
  }
  value <- translate_slice_expr(expr[[3L]], scope)
  if (is.name(target)) {
    return(make_inline_call(`<-`, target, value))
  }
  replace_variable <- function(.value, .f, ...) {
    force(.value)
    assign(as.character(variable), .f(..., value = .value), parent.frame())
    .value
  }
  callee <- translate_callee(as.name(paste0(target[[1L]], "<-")), expr, scope)
  as.call(c(list(replace_variable, value, callee), translate_slice_arguments(target, scope)))
}

#' `x$name`
#' @inheritParams translate_callee
#' @noRd
translate_slice_member <- function(expr, scope) {
  read_member <- function(x, name) {
    if (is_slices(x) || is.object(x) && !base::identical(oldClass(x), "data.frame")) {
      stop_translation("the value has a class, or depends on the slice")
    }
    if (!is.environment(x)) {
      return(eval(call("$", quote(x), name)))
    }
    if (exists(name, x, inherits = FALSE)) read_slice_variable(name, x, scope$job)
  }
  make_attributed_call(read_member, expr, scope, expr[[2L]], as.character(expr[[3L]]))
}

# Each function rewrites the calls of a primitive that does not evaluate all its arguments.
slice_special_forms <- local({
  evaluated <- make_control_form()
  unevaluated <- function(expr, scope) expr
  list(
    `{` = evaluated, `(` = evaluated, return = evaluated, `next` = evaluated, `break` = evaluated,
    `if` = make_control_form(2L, decide_condition),
    `for` = make_control_form(3L, require_uniform, first = 3L),
    switch = make_control_form(2L, require_uniform),
    `&&` = make_short_circuit_form("&"), `||` = make_short_circuit_form("|"),
    `<-` = translate_slice_assignment, `=` = translate_slice_assignment,
    `$` = translate_slice_member,
    `function` = unevaluated, missing = unevaluated, `::` = unevaluated
  )
})
