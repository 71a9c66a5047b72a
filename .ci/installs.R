# Installs gpuR as its users do, from the tarball and from git, and multiplies with each copy.
arguments <- commandArgs(trailingOnly = TRUE)
routes <- list(
  tarball = function(library) install.packages(arguments[[1L]], library, repos = NULL),
  git = function(library) {
    # The same headers as in the tarball, so that ccache has the objects.
    withr::local_envvar(OPENCL_INC = "/usr/include")
    remotes::install_git(arguments[[2L]], git = "external", lib = library, dependencies = FALSE)
  }
)

multiply <- function(library) {
  library("gpuR", lib.loc = library)
  x <- matrix(as.double(1:6), 2L)
  identical(crossprod(gpuR::vclMatrix(x))[], base::crossprod(x))
}

for (route in names(routes)) {
  library <- tempfile(paste("from", route))
  dir.create(library)
  routes[[route]](library)
  stopifnot(callr::r(multiply, list(library)))
}
