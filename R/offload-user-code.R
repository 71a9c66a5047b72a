# The user's own functions see the attached layer, and need no copy. But their byte code bypasses
# the routers of operators, so while those are bound a variable holds its function interpreted.

# Their argument is a function that they call.
higher_order_functions <- c(
  "do.call", "lapply", "sapply", "vapply", "mapply", "Map", "Reduce", "tapply", "by", "optim"
)

#' Registers the user's functions that an expression can reach
#' @param expr An expression.
#' @param env `environment`.
#' @return A `list` that says whether they name large data, and whether they may make a heavy call.
#' @noRd
link_user_code <- function(expr, env) {
  has_large_data <- has_heavy_call <- FALSE
  visited <- hashtab("address")
  visit <- function(expr, env) {
    names <- all.names(expr, unique = TRUE)
    variables <- cpp_peek_variables(names, env, insert_layer(env))
    counts <- variables$element_counts
    has_large_data <<- has_large_data || any(counts >= offload_state$light_length, na.rm = TRUE)
    has_heavy_call <<- has_heavy_call || anyNA(counts) ||
      !all(intersect(names, heavy_route_names) %in% find_function_values(expr))
    for (k in seq_along(names)[lengths(variables$functions) > 0L]) {
      f <- variables$functions[[k]]
      if (!is.function(f) || is_primitive_router(f)) next
      register_user_function(names[k], variables$environments[[k]])
      if (isS4(f) || isNamespace(environment(f)) || gethash(visited, f, FALSE)) next
      sethash(visited, f, TRUE)
      visit(body(f), environment(f))
    }
  }
  visit(expr, env)
  list(has_large_data = has_large_data, has_heavy_call = has_heavy_call)
}

#' The names that an expression only uses as values, and so may print, compare or store
#' @param expr An expression.
#' @noRd
find_function_values <- function(expr) {
  names <- all.names(expr)
  if (any(higher_order_functions %in% names)) {
    return(character())
  }
  values <- all.names(expr, functions = FALSE)
  distinct <- unique.default(values)
  count_uses <- function(x) tabulate(match(x, distinct), length(distinct))
  distinct[count_uses(names) == count_uses(values)]
}

register_user_function <- function(name, env) {
  for (entry in offload_state$user_functions) {
    if (entry$name == name && base::identical(entry$env, env)) {
      return()
    }
  }
  entry <- list2env(list(name = name, env = env), parent = emptyenv())
  offload_state$user_functions <- c(offload_state$user_functions, entry)
}

#' What a variable holds, if that is or contains a closure and its binding may be assigned
#' @param name `character(1)`.
#' @param env `environment`.
#' @noRd
get_replaceable_value <- function(name, env) {
  value <- cpp_peek_variables(name, env, parent.env(env))$functions[[1L]]
  if (is.null(value) || !exists(name, env, inherits = FALSE) || bindingIsLocked(name, env)) {
    return(NULL)
  }
  # A promise would lose its expression. substitute() does nothing in the global environment.
  is_promise <- is.language(do.call(substitute, list(as.name(name), env)))
  if (!is_promise || base::identical(env, globalenv())) value
}

#' Gives each registered variable the version of its function for the current mode
#' @noRd
swap_user_functions <- function() {
  restore_user_functions()
  for (entry in offload_state$user_functions) {
    f <- get_replaceable_value(entry$name, entry$env)
    is_swapped <- is.function(f) && !isdebugged(f) && !entry$name %in% offload_state$hidden_names
    version <- if (is_swapped) get_user_version(f)
    if (is.null(version)) next
    entry$original <- f
    entry$version <- version
    assign(entry$name, version, entry$env)
  }
}

#' The version of a function that a user's variable holds, or `NULL` if that is the function itself
#' @param f `function`. The user's own, or a package's under another name.
#' @noRd
get_user_version <- function(f) {
  if (isS4(f) || isNamespace(environment(f))) {
    is_standard <- environmentName(environment(f)) %in% c("base", "stats")
    select_version(f, (if (is_standard) find_route_name(f)) %||% "")$value
  } else if (offload_state$mode == "active" && is_compiled(f)) {
    make_closure(f, body(f), environment(f))
  }
}

is_compiled <- function(f) base::typeof(cpp_get_executable_body(f)) == "bytecode"

restore_user_functions <- function() {
  for (entry in offload_state$user_functions) {
    if (is.null(entry$original)) next
    current <- get_replaceable_value(entry$name, entry$env)
    if (base::identical(current, entry$version, ignore.srcref = FALSE)) {
      assign(entry$name, entry$original, entry$env)
    }
    entry$original <- entry$version <- NULL
  }
}

#' Applies `restore_originals()` to some variables
#' @param names `character`. Those that `env` does not bind are skipped.
#' @param env `environment`.
#' @noRd
restore_variables <- function(names, env) {
  for (name in names[lengths(cpp_peek_variables(names, env, parent.env(env))$functions) > 0L]) {
    value <- get_replaceable_value(name, env)
    restored <- restore_originals(value)
    if (!base::identical(restored, value)) assign(name, restored, env)
  }
}
