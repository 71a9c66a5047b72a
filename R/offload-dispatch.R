# R finds a generic's methods in tables that belong to its environment. The copy of a generic has an
# environment with shadow tables, whose entries read the real ones and return the methods' copies.

# The generics of base R whose methods in packages do heavy work. A shadow table would slow down
# the others, which are called far more often.
copied_base_generics <- c("plot", "print", "summary")

#' A function that returns the shadow of a table of methods, and extends it when the table grows
#' @param table `environment`.
#' @param prefix `character(1)`. Only the entries whose names start with it are shadowed.
#' @noRd
make_shadow_table_accessor <- function(table, prefix = "") {
  shadow <- new.env(parent = emptyenv())
  shadowed_state <- NULL
  # S4 caches an inherited method by adding an entry, which holds the version for one mode.
  access_method <- function(name, shadow, value) get_version(table[[name]])
  function() {
    current_state <- list(length(table), offload_state$mode)
    if (!base::identical(current_state, shadowed_state)) {
      shadowed_state <<- current_state
      names <- names(table)
      cpp_remove_bindings(names(shadow), shadow)
      cpp_bind_callback(names[startsWith(names, prefix)], access_method, shadow)
    }
    shadow
  }
}

#' The names that the `UseMethod()` calls in an expression dispatch on; `NA` for a computed one
#' @param expr An expression.
#' @noRd
find_s3_generic_names <- function(expr) {
  if (!is.call(expr)) {
    return(NULL)
  }
  if (base::identical(expr[[1L]], quote(UseMethod))) {
    return(if (length(expr) > 1L && is.character(expr[[2L]])) expr[[2L]] else NA)
  }
  unlist(lapply(Filter(is.call, as.list(expr)), find_s3_generic_names))
}

#' The enclosure for the copy of an S3 generic
#'
#' `UseMethod()` looks up the generic by name, and reads the table in the top-level environment of
#' what it finds. `.packageName` makes an environment top-level.
#' @param generic `function`.
#' @param layer `environment`. The layer of its namespace.
#' @noRd
make_s3_dispatch_environment <- function(generic, layer) {
  namespace <- layer$namespace
  table <- get0(".__S3MethodsTable__.", namespace, inherits = FALSE)
  name <- unique(find_s3_generic_names(body(generic)))
  is_own_generic <- length(name) == 1L && !is.na(name) &&
    base::identical(get0(name, namespace, inherits = FALSE), generic)
  if (is.null(table) || !is_own_generic) {
    return(namespace)
  }
  env <- new.env(parent = layer$enclosure)
  env$.packageName <- getNamespaceName(namespace)
  env[[name]] <- make_closure(generic, cpp_get_executable_body(generic), env)
  accessor <- make_shadow_table_accessor(table, paste0(name, "."))
  makeActiveBinding(".__S3MethodsTable__.", accessor, env)
  env
}

#' The enclosure for the copy of an S4 generic, or `NULL` if its tables are not as expected
#' @param generic `standardGeneric`.
#' @noRd
make_s4_dispatch_environment <- function(generic) {
  real_env <- environment(generic)
  table_names <- c(".MTable", ".AllMTable")
  tables <- mget(table_names, real_env, ifnotfound = list(NULL))
  if (!all(vapply(tables, is.environment, NA)) || generic@package %in% c("methods", "gpuR")) {
    return(NULL)
  }
  env <- new.env(parent = parent.env(real_env))
  forward_variable <- function(name, env, value) {
    if (missing(value)) real_env[[name]] else assign(name, value, real_env)
  }
  cpp_bind_callback(setdiff(names(real_env), table_names), forward_variable, env)
  for (name in table_names) {
    makeActiveBinding(name, make_shadow_table_accessor(tables[[name]]), env)
  }
  env
}
