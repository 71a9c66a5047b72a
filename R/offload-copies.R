# The versions of a function that run inside with_gpu().
#
# Byte code calls primitives directly, and so bypasses their routers. A package's function therefore
# has two copies in its layer: one that keeps the byte code, and one that is interpreted.

# The heavy primitives. A function that calls one is interpreted before any large array is seen.
heavy_primitives <- c("%*%", if (is.primitive(base::crossprod)) c("crossprod", "tcrossprod"))

# After this many calls with no large array, such a function keeps its byte code too.
max_speculative_calls <- 100L

#' What a name refers to inside the scope
#' @param original Any value. What it refers to outside.
#' @param name `character(1)`.
#' @return `NULL` if that is `original`. Otherwise a `list` of the `value`, and `is_final`: whether
#'   that holds until the mode changes.
#' @noRd
select_version <- function(original, name = "") {
  state <- offload_state
  if (!is.function(original)) {
    return(NULL)
  }
  if (any(name == state$hidden_names)) {
    return(list(value = original, is_final = FALSE))
  }
  if (any(name == routed_names[[state$mode]]) || !is.null(get_route_packages(name))) {
    return(select_router(original, name))
  }
  copies <- get_copies(original, name)
  if (is.null(copies)) {
    return(NULL)
  }
  if (state$mode == "active") {
    return(list(value = copies$interpreted, is_final = TRUE))
  }
  if (!copies$calls_heavy_primitive) {
    return(list(value = copies$compiled, is_final = TRUE))
  }
  call_count <- gethash(state$speculative_calls, original, 0L)
  is_speculative <- call_count < max_speculative_calls
  if (is_speculative) {
    sethash(state$speculative_calls, original, call_count + 1L)
    set_offload_mode("idle")
  }
  list(value = if (is_speculative) copies$interpreted else copies$compiled, is_final = FALSE)
}

#' `select_version()` for the name of a routed function
#' @inheritParams select_version
#' @noRd
select_router <- function(original, name) {
  if (name == "[<-" && !is_replacing_device_vector()) {
    count_miss()
    return(list(value = original, is_final = FALSE))
  }
  router <- get_router(name, original)
  if (is.null(router)) select_version(original) else list(value = router, is_final = name != "[<-")
}

#' `original`, or its version for the current mode
#' @inheritParams select_version
#' @noRd
get_version <- function(original, name = "") {
  version <- if (offload_state$depth > 0L) select_version(original, name)
  if (is.null(version)) original else version$value
}

#' The copies of a package's function, or `NULL` if it is not copied
#' @param original `function`.
#' @param name `character(1)`.
#' @return `list`.
#' @noRd
get_copies <- function(original, name) {
  is_generic <- isS4(original) && is(original, "standardGeneric")
  if (!is_generic && !isNamespace(environment(original))) {
    return(NULL)
  }
  copies <- gethash(offload_state$copies, original)
  if (!is.null(copies)) {
    return(copies)
  }
  names <- all.names(body(original))
  env <- if (is_generic) {
    make_s4_dispatch_environment(original)
  } else {
    get_copy_environment(original, name, names)
  }
  if (is.null(env)) {
    return(NULL)
  }
  copies <- list(
    compiled = make_closure(original, cpp_get_executable_body(original), env),
    interpreted = make_closure(original, body(original), env)
  )
  for (copy in copies) sethash(offload_state$originals, copy, original)
  copies$calls_heavy_primitive <- any(heavy_primitives %in% names)
  sethash(offload_state$copies, original, copies)
}

#' Replaces the copies and routers in a value by the functions that they stand in for
#' @param x Any value.
#' @noRd
restore_originals <- function(x) {
  if (!cpp_contains_closure(x)) {
    return(x)
  }
  is_changed <- FALSE
  restore <- function(f) {
    original <- if (is.function(f)) gethash(offload_state$originals, f) %||% find_router_original(f)
    if (!is.null(original)) is_changed <<- TRUE
    original %||% f
  }
  restored <- base::rapply(list(x), restore, how = "replace")
  if (is_changed) restored[[1L]] else x
}

#' The enclosure for the copies of a function, or `NULL` if it is not copied
#' @inheritParams get_copies
#' @param names `character`. The names in its body.
#' @noRd
get_copy_environment <- function(original, name, names) {
  namespace <- environment(original)
  # callNextMethod() stores the calling method in the tables of the real generic.
  is_copied <- !"callNextMethod" %in% names &&
    (name %in% copied_base_generics || !environmentName(namespace) %in% uncopied_packages)
  if (!is_copied) {
    return(NULL)
  }
  layer <- get_namespace_layer(namespace)
  if ("UseMethod" %in% names) make_s3_dispatch_environment(original, layer) else layer$enclosure
}

#' A function with the formals and the attributes of another
#' @param original `function`.
#' @param body An expression, or byte code.
#' @param env `environment`.
#' @noRd
make_closure <- function(original, body, env) {
  closure <- as.function.default(c(formals(original), list(body)), env)
  if (is.null(attributes(original))) {
    return(closure)
  }
  # Unlike `attributes<-`, this does not validate the class before the slots are set.
  for (name in names(attributes(original))) attr(closure, name) <- attr(original, name, TRUE)
  if (isS4(original)) asS4(closure, complete = FALSE) else closure
}
