# The fallback warns once in a process, which must not happen inside an expectation.
suppressWarnings(vclVector(pi), classes = "gpuR_fallback_warning")
