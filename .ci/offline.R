# A profile for R CMD check, which would otherwise ask CRAN and Bioconductor for their packages.
local({
  empty <- paste0("file://", Sys.getenv("EMPTY_REPOSITORY"))
  options(repos = c(CRAN = empty, BioCsoft = empty, BioCann = empty, BioCexp = empty))
})
