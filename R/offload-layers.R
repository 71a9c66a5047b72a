# A layer is an environment that lookups reach before a namespace, or before the search path. Each
# of its bindings is resolved at first use, to a router or a copy; see docs/offload.md.

user_layer_name <- "gpuR:with_gpu"

# Their functions do no heavy work, and some depend on their own environment.
uncopied_packages <- c(
  "base", "compiler", "datasets", "gpuR", "graphics", "grDevices", "grid", "methods", "parallel",
  "tcltk", "tools", "utils"
)

#' Connects the layers of earlier scopes again, unless a namespace has changed since
#' @noRd
open_layers <- function() {
  state <- offload_state
  if (is.null(state$layers) || !all(vapply(state$layers, is_current_layer, NA))) {
    state$layers <- list()
    state$copies <- hashtab("address") # by original
    state$originals <- hashtab("address") # by copy
  }
  for (layer in state$layers) parent.env(layer$enclosure) <- layer$bindings
  state$qualified_versions <- hashtab()
  state$reparented <- list()
}

#' Disconnects the layers, so that what was created under them sees only the namespaces
#' @noRd
close_layers <- function() {
  state <- offload_state
  detach_user_layer()
  for (entry in state$reparented) {
    if (base::identical(parent.env(entry$env), entry$layer$enclosure)) {
      parent.env(entry$env) <- entry$layer$namespace
    }
  }
  for (layer in state$layers) parent.env(layer$enclosure) <- layer$namespace
  state$reparented <- state$qualified_versions <- NULL
}

#' Whether a layer's namespace is still loaded, and has the functions that the layer has copied
#' @param layer `environment`, as from `new_layer()`.
#' @noRd
is_current_layer <- function(layer) {
  originals <- layer$originals
  base::identical(.getNamespace(environmentName(layer$namespace)), layer$namespace) &&
    all(vapply(names(originals), function(name) {
      base::identical(get0(name, layer$namespace), originals[[name]])
    }, NA))
}

#' The state of a layer
#' @param bindings `environment`. It receives the bindings.
#' @param names `character`. The functions to bind, besides the routers.
#' @return An `environment` with `bindings`, and the `originals` of those that are resolved.
#' @noRd
new_layer <- function(bindings, names) {
  layer <- list2env(list(bindings = bindings, originals = list()), parent = emptyenv())
  layer$accessor <- function(name, bindings, value) resolve_binding(name, layer, value)
  names <- names[!startsWith(names, ".__") & !startsWith(names, "C_") & names != ".packageName"]
  reset_bindings(layer, c(names, routed_names[[offload_state$mode]]))
  layer
}

#' Makes bindings unresolved
#' @inheritParams is_current_layer
#' @param names `character`.
#' @noRd
reset_bindings <- function(layer, names) {
  cpp_bind_callback(as.character(names), layer$accessor, layer$bindings)
  layer$originals <- layer$originals[!names(layer$originals) %in% names]
}

list_layers <- function() c(offload_state$layers, offload_state$user_layer)

#' Attaches the layer of the global environment, ahead of every package
#' @noRd
attach_user_layer <- function() {
  state <- offload_state
  if (base::identical(parent.env(globalenv()), state$user_layer$bindings)) {
    return()
  }
  detach_user_layer()
  entries <- search()
  packages <- entries[startsWith(entries, "package:")]
  packages <- packages[!substring(packages, 9L) %in% uncopied_packages]
  exports <- unlist(lapply(packages, function(entry) names(as.environment(entry))))
  suspendInterrupts({
    bindings <- base::attach(NULL, name = user_layer_name, warn.conflicts = FALSE)
    state$user_layer <- new_layer(bindings, c(exports, copied_base_generics))
  })
}

detach_user_layer <- function() {
  if (user_layer_name %in% search()) detach(user_layer_name, character.only = TRUE)
  offload_state$user_layer <- NULL
}

#' The layer below a namespace. Copies are enclosed by its `enclosure`, which is empty.
#' @param namespace `environment`.
#' @noRd
get_namespace_layer <- function(namespace) {
  for (layer in offload_state$layers) {
    if (base::identical(layer$namespace, namespace)) {
      return(layer)
    }
  }
  is_base <- base::identical(namespace, .BaseNamespaceEnv)
  names <- if (is_base) character() else c(names(namespace), names(parent.env(namespace)))
  layer <- new_layer(new.env(parent = namespace), names)
  layer$namespace <- namespace
  layer$enclosure <- new.env(hash = FALSE, parent = layer$bindings)
  offload_state$layers <- c(offload_state$layers, layer)
  layer
}

#' Inserts a layer between an environment and the namespace that encloses it, if one does
#' @param env `environment`.
#' @return The layer's enclosure, or `NULL`.
#' @noRd
insert_layer <- function(env) {
  namespace <- topenv(env, NULL)
  if (!isNamespace(namespace) || base::identical(env, namespace)) {
    return()
  }
  layer <- get_namespace_layer(namespace)
  while (!base::identical(parent.env(env), namespace)) env <- parent.env(env)
  if (!base::identical(env, layer$bindings)) {
    offload_state$reparented <- c(offload_state$reparented, list(list(env = env, layer = layer)))
    parent.env(env) <- layer$enclosure
  }
  layer$enclosure
}

#' The accessor of an unresolved binding, which replaces itself by its result
#' @param name `character(1)`.
#' @inheritParams is_current_layer
#' @param value Any value, or missing. What `<<-` is assigning.
#' @noRd
resolve_binding <- function(name, layer, value) {
  parent <- parent.env(layer$bindings)
  if (!missing(value)) {
    return(eval(call("<<-", as.name(name), call("quote", value)), new.env(parent = parent)))
  }
  original <- get0(name, parent)
  # A layer may have been serialized with a closure.
  if (offload_state$depth == 0L) {
    return(original)
  }
  version <- select_version(original, name)
  if (is.null(version) || version$is_final) cpp_remove_bindings(name, layer$bindings)
  if (isTRUE(version$is_final)) {
    layer$bindings[[name]] <- version$value
    layer$originals <- c(layer$originals, `names<-`(list(original), name))
  }
  version$value %||% original
}

#' Updates every layer after a change of mode
#' @param old_mode `character(1)`.
#' @noRd
rebind_layers <- function(old_mode) {
  mode <- offload_state$mode
  old_names <- routed_names[[old_mode]]
  new_names <- routed_names[[mode]]
  removed <- old_names[!old_names %in% new_names]
  added <- new_names[!new_names %in% old_names]
  changes_versions <- "active" %in% c(mode, old_mode)
  if (changes_versions) clrhash(offload_state$qualified_versions)
  for (layer in list_layers()) {
    resolved <- names(layer$originals)
    reset_bindings(layer, c(added, resolved[changes_versions | resolved %in% removed]))
    cpp_remove_bindings(removed, layer$bindings)
  }
}

#' Makes some names refer to the original functions, until the next statement
#' @param names `character`.
#' @noRd
hide_functions <- function(names) {
  offload_state$hidden_names <- names
  clrhash(offload_state$qualified_versions)
  for (layer in list_layers()) reset_bindings(layer, names[names %in% names(layer$originals)])
}
