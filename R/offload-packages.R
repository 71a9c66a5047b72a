# Routes for the functions of suggested packages. They are not in `routed_names`, since a layer
# already binds every export and import, and so a name stays unbound if its package is not in use.

#' Adds rows to `routes`. Call it at the top level of a file that includes this one.
#' @param packages `character`. Those that export a function of each name, with the same results.
#' @param ... Arguments of `make_routes()`. The router is bound in every mode, whatever the tier.
#' @include offload-routes.R
#' @noRd
add_package_routes <- function(packages, ...) {
  list2env(lapply(make_routes(...), c, list(packages = packages)), routes)
}

#' @param name `character(1)`.
#' @noRd
get_route_packages <- function(name) if (nzchar(name)) routes[[name]]$packages

#' Whether `f` is the function of a suggested package that the route `name` stands in for
#' @param name `character(1)`.
#' @param f `function`.
#' @noRd
is_routed_package_function <- function(name, f) {
  is_source <- function(package) {
    isNamespaceLoaded(package) && base::identical(f, asNamespace(package)[[name]])
  }
  any(vapply(get_route_packages(name), is_source, NA))
}
