# Name resolution in a translated function: variables, captured values and functions.
# R/jit-translate.R describes frames and programs.
#
# A variable that is not definitely assigned has a run-time flag. If the flag is unset, a read
# evaluates what R would: the argument, its default, or the same name outside the function.

is_empty_argument <- function(expr) is.name(expr) && !nzchar(expr)

#' The value of `expr` if it is a scalar, otherwise `NULL`
#' @param expr A name, or a call of `$` or `::`.
#' @param env `environment`.
#' @noRd
get_captured_value <- function(expr, env) {
  value <- if (is.name(expr)) {
    get0(as.character(expr), env)
  } else {
    tryCatch(eval(expr, env), error = function(error) NULL)
  }
  if (is_number(value)) value
}

#' The node for a value from outside the function, which becomes an operand
#' @param expr As for `get_captured_value()`.
#' @param frame `environment`.
#' @noRd
capture_variable <- function(expr, frame) {
  program <- frame$program
  entry <- list(expr = expr, env = environment(frame$definition))
  if (is.null(get_captured_value(expr, entry$env))) {
    stop_untranslatable(
      expr, "it is neither a variable that has been set nor a single number outside"
    )
  }
  index <- Position(function(cached) identical(cached, entry), program$captures)
  if (is.na(index)) {
    program$captures <- c(program$captures, list(entry))
    index <- length(program$captures)
  }
  if (program$supplied + index > max_operands) {
    stop_untranslatable(expr, "there are over ", max_operands, " arguments and captured values")
  }
  new_get_node(program$supplied + index - 1L)
}

#' `settings$rate` or `base::pi`
#' @param expr A call.
#' @param frame `environment`.
#' @noRd
lower_external_reference <- function(expr, frame) {
  root <- expr
  while (is.call(root) && identical(root[[1L]], as.name("$"))) root <- root[[2L]]
  is_external <-
    if (is.name(root)) !as.character(root) %in% frame$locals else is_qualified_name(root)
  if (!is_external) {
    stop_untranslatable(expr, "'$' can only read a list or environment from outside the function")
  }
  capture_variable(expr, frame)
}

is_qualified_name <- function(expr) is.call(expr) && identical(expr[[1L]], as.name("::"))

#' A frame's record of a variable, which is created at its first use
#' @param name `name` or `character(1)`.
#' @param frame `environment`.
#' @noRd
get_variable <- function(name, frame) {
  name <- as.character(name)
  if (is.null(frame$variables[[name]])) {
    frame$variables[[name]] <- list2env(list(
      id = allocate_id(frame$program), flag = allocate_id(frame$program),
      written = FALSE, flagged = FALSE, forcing = FALSE
    ))
  }
  frame$variables[[name]]
}

#' @param name `name` or `character(1)`.
#' @param value `list`. A node.
#' @param frame `environment`.
#' @noRd
write_variable <- function(name, value, frame) {
  variable <- get_variable(name, frame)
  assignment <- new_set_node(variable$id, value)
  program <- frame$program
  variable$written <- TRUE
  if (is.null(program$assigned_ids) || variable$id %in% program$assigned_ids) {
    return(assignment)
  }
  program$assigned_ids <- c(program$assigned_ids, variable$id)
  new_ast_node(
    "block", assignment, new_set_node(variable$flag, new_literal_node(TRUE)),
    new_get_node(variable$id)
  )
}

#' @param name `name`.
#' @param frame `environment`.
#' @noRd
read_variable <- function(name, frame) {
  if (!as.character(name) %in% frame$locals) {
    return(capture_variable(name, frame))
  }
  program <- frame$program
  variable <- get_variable(name, frame)
  assigned_before <- program$assigned_ids
  if (is.null(assigned_before) || variable$id %in% assigned_before) {
    return(new_get_node(variable$id))
  }
  if (variable$forcing) stop_untranslatable(name, "its default value depends on itself")
  variable$forcing <- variable$flagged <- TRUE
  fallback <- write_variable(name, lower_unset_variable(name, variable, frame), frame)
  variable$forcing <- FALSE
  program$assigned_ids <- c(assigned_before, variable$id)
  check <- new_ast_node("branch", new_get_node(variable$flag), new_ast_node("block"), fallback)
  new_ast_node("block", check, new_get_node(variable$id))
}

#' The node for a variable that is read before it is set
#' @param name `name`.
#' @param variable,frame `environment`.
#' @noRd
lower_unset_variable <- function(name, variable, frame) {
  if (!is.null(variable$argument)) {
    return(variable$argument)
  }
  default <- formals(frame$definition)[as.character(name)]
  is_parameter <- as.character(name) %in% names(default)
  if (is_parameter && !is_empty_argument(default[[1L]])) {
    return(with_loop(frame, NULL, lower_expression(default[[1L]], frame)))
  }
  may_be_set <- variable$written ||
    (frame$loop_depth > 0L && as.character(name) %in% frame$assigned)
  if (is_parameter && !may_be_set) {
    abort("argument_error", "argument \"", as.character(name), "\" is missing, with no default")
  }
  is_outside <- !is_parameter && !is.null(get_captured_value(name, environment(frame$definition)))
  if (may_be_set && !is_outside) new_ast_node("give_up") else capture_variable(name, frame)
}

#' The node for a call of a closure
#' @param f `function`.
#' @param arguments A named `list` of nodes. One that is not pure is evaluated only when it is read.
#' @param program `environment`.
#' @param callers `list`. The functions on the call stack.
#' @param is_used `logical(1)`.
#' @noRd
inline_function <- function(f, arguments, program, callers, is_used) {
  parameters <- formals(f)
  if ("..." %in% names(parameters)) stop_untranslatable(f, "a function cannot take '...'")
  symbols <- all.names(as.expression(c(parameters, list(body(f)))))
  assigned <- symbols[which(symbols %in% c("<-", "=", "for")) + 1L]
  frame <- list2env(list(
    program = program, definition = f, callers = c(callers, f), is_used = is_used, loop_depth = 0L,
    assigned = assigned, locals = c(names(parameters), assigned), variables = list(),
    exit = new_scope(program), result = allocate_id(program)
  ))
  # An argument that assigns could change what another reads, so their order then matters.
  can_reorder <- !any(vapply(arguments, function(argument) isTRUE(argument$assigns), NA))
  entry <- list()
  for (name in names(parameters)) {
    value <- arguments[[name]] %||%
      if (is_number(parameters[[name]])) new_literal_node(as.vector(parameters[[name]]))
    if (isTRUE(value$pure) && can_reorder) {
      entry <- c(entry, list(write_variable(name, value, frame)))
    } else {
      assign("argument", value, envir = get_variable(name, frame))
    }
  }
  body <- close_scope(
    frame$exit, new_set_node(frame$result, lower_expression(body(f), frame, is_used)), program
  )
  flagged <- Filter(function(variable) variable$flagged, unname(frame$variables))
  # Reset the flag and the type, which in a loop would persist from the previous call.
  ids <- unlist(lapply(flagged, function(variable) c(variable$flag, variable$id)))
  resets <- lapply(ids, new_set_node, new_literal_node(FALSE))
  new_ast_node("block", parts = c(resets, entry, list(body, new_get_node(frame$result))))
}

#' The function that a call names, which is looked up once
#' @param expr A call.
#' @param frame `environment`.
#' @return A `list` with the function `f`, and its name as `builtin` if it is a built-in.
#' @noRd
resolve_callee <- function(expr, frame) {
  head <- expr[[1L]]
  if (!is.name(head) && !is_qualified_name(head)) {
    stop_untranslatable(expr, "a function must be called by its name")
  }
  env <- environment(frame$definition)
  key <- deparse1(head)
  functions <- frame$program$functions
  for (cached in functions[[key]]) {
    if (identical(cached$env, env)) {
      return(cached)
    }
  }
  f <- if (is.name(head)) {
    get0(as.character(head), env, mode = "function")
  } else {
    tryCatch(eval(head, baseenv()), error = function(error) NULL)
  }
  if (!is.function(f)) stop_untranslatable(expr, "there is no function '", key, "'")
  callee <- list(env = env, f = get_definition(f), builtin = find_builtin_name(f, key))
  functions[[key]] <- c(functions[[key]], list(callee))
  callee
}

#' A call's arguments, named as R would match them
#' @param expr A call.
#' @param f `function`.
#' @noRd
match_call_arguments <- function(expr, f) {
  call <- tryCatch(match.call(f, expr, envir = emptyenv()), error = identity)
  if (inherits(call, "error")) stop_untranslatable(expr, conditionMessage(call))
  as.list(call)[-1L]
}

#' @param expr,frame,is_used See `lower_expression()`.
#' @noRd
lower_call <- function(expr, frame, is_used) {
  callee <- resolve_callee(expr, frame)
  name <- callee$builtin
  if (is.null(name)) {
    lower_closure_call(callee$f, expr, frame, is_used)
  } else if (name %in% names(special_forms)) {
    count <- length(expr) - 1L
    if (!count %in% (keyword_arities[[name]] %||% count)) {
      stop_untranslatable(expr, "it is incomplete")
    }
    special_forms[[name]](expr, frame, is_used)
  } else {
    lower_builtin(name, expr, frame)
  }
}

#' @param f `function`. The one that `expr` calls.
#' @param expr,frame,is_used See `lower_expression()`.
#' @noRd
lower_closure_call <- function(f, expr, frame, is_used) {
  if (is.primitive(f) || isS4(f) || identical(environment(f), .BaseNamespaceEnv)) {
    stop_untranslatable(
      expr, "'", deparse1(expr[[1L]]), "' is not among the functions that run on the device"
    )
  }
  if (any(vapply(frame$callers, identical, NA, f))) {
    stop_untranslatable(expr, "a function cannot be recursive; write a loop")
  }
  program <- frame$program
  assigned_before <- program$assigned_ids
  arguments <- lapply(match_call_arguments(expr, f), function(argument) {
    value <- with_loop(frame, NULL, lower_expression(argument, frame))
    program$assigned_ids <- assigned_before
    value$assigns <- any(all.names(argument) %in% c("<-", "=", "for"))
    value
  })
  # The cause may be deep in another package, so the user's own call is named too.
  withCallingHandlers(
    inline_function(f, arguments, program, frame$callers, is_used),
    gpuR_error = function(error) {
      if (length(frame$callers) > 1L) {
        return()
      }
      reason <- sub("[.] See [?]gpuFunction[.]$", "", conditionMessage(error))
      stop_untranslatable(expr, "in that call, ", reason)
    }
  )
}
