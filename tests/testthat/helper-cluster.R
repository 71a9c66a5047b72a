# Local workers for the tests.

# Lets new processes find this gpuR, and gives each one thread on each of two CPU devices.
local_worker_envvars <- function(envir = parent.frame()) {
  withr::local_envvar(
    R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), R_TESTS = "",
    POCL_DEVICES = "pthread pthread", POCL_MAX_PTHREAD_COUNT = "1", POCL_CPU_MAX_CU_COUNT = "1",
    .local_envir = envir
  )
}

# A socket cluster on the loopback interface, which stops when the caller returns.
local_cluster <- function(count = 2L, envir = parent.frame()) {
  local_worker_envvars()
  withr::local_options(socketOptions = "no-delay")
  cluster <- parallel::makePSOCKcluster(
    count,
    master = "127.0.0.1", port = find_free_port(), rscript_args = c("-e", shQuote(no_delay_option))
  )
  withr::defer(for (k in seq_len(count)) try(parallel::stopCluster(cluster[k]), TRUE), envir)
  cluster
}

no_delay_option <- "options(socketOptions = 'no-delay')"

# Test files run concurrently, and the default port is the same for all that one process starts.
find_free_port <- function() {
  for (port in 11000L + (Sys.getpid() * 7L + 0:99) %% 1000L) {
    socket <- try(serverSocket(port), silent = TRUE)
    if (!inherits(socket, "try-error")) {
      close(socket)
      return(port)
    }
  }
}

# Expects `code` to return base R's value, warnings or error when the variables in `...` are
# distributed.
#   .result  "workers" or "host": the expected location of the result
expect_distributed <- function(.cluster, .code, ..., .result = NULL, .type = NULL, .ulps = 64) {
  caller <- parent.frame()
  code <- do.call(bquote, list(substitute(.code), caller))
  variables <- list(...)
  if (is_single(.type)) variables <- lapply(variables, round_to_float)
  evaluate_code <- function(values) tryCatch(eval(code, values, caller), error = identity)
  expected_warnings <- collect_warnings(expected <- as_host(evaluate_code(variables)))
  used_variables <- variables[names(variables) %in% all.vars(code)]
  # One worker runs first, so that the other finds the kernels in the cache.
  problems <- unlist(lapply(list(.cluster[1L], .cluster), function(workers) {
    distributed <- lapply(used_variables, gpuDistribute, workers, type = .type)
    actual_warnings <- collect_warnings(actual <- evaluate_code(distributed))
    if (inherits(expected, "error")) {
      return(describe_error_mismatch(actual, expected))
    }
    # A lazy result raises its warnings when it is gathered.
    actual_warnings <- c(actual_warnings, collect_warnings(
      problem <- find_distributed_mismatch(actual, expected, .result, .ulps * get_epsilon(.type))
    ))
    c(problem, compare_warnings(actual_warnings, expected_warnings))
  }))
  testthat::expect(is.null(problems), paste0(deparse1(code), ": ", problems[1L]))
}

find_distributed_mismatch <- function(actual, expected, expected_location, tolerance) {
  location <- if (is(actual, "gpuDistributed")) "workers" else "host"
  if (inherits(actual, "error")) {
    paste("an error:", conditionMessage(actual))
  } else if (!is.null(expected_location) && location != expected_location) {
    paste("the result is on the", location)
  } else {
    if (location == "workers") actual <- actual[]
    find_mismatch(actual, expected, tolerance, "largest")
  }
}

# Returns the number of blocks that each worker stores.
count_worker_blocks <- function(cluster) {
  unlist(parallel::clusterEvalQ(cluster, length(gpuR:::block_store)))
}

# Removes a function's environment, whose variables would be serialized with it.
strip_environment <- function(f) `environment<-`(f, globalenv())

# Expects objects to be sent to a process that has not attached gpuR, used there, and returned.
#   call_remote  function(f, ...), which calls f in that process
expect_round_trip <- function(call_remote) {
  labelled <- matrix(c(1.5, NA, 3, 4, NaN, 6), 2, dimnames = list(c("a", "b"), NULL))
  expect_false(call_remote(strip_environment(function() "package:gpuR" %in% search())))
  x <- gpuMatrix(labelled, type = "float")
  compute <- strip_environment(function(x) {
    list(
      sums = colSums(x), row = x[2, ], first = x[[1]], mean = mean(x, na.rm = TRUE),
      transposed = t(x), doubled = x * 2, product = x %*% c(1, 0, 1)
    )
  })
  result <- call_remote(compute, x)
  expect_null(find_mismatch(as_host(result), compute(labelled), 2^-20, 0))
  expect_s4_class(result$doubled, "fgpuMatrix")
  expect_identical(typeof(result$doubled + 1), "float")

  parent <- vclMatrix(labelled)
  objects <- c(
    lapply(all_types, function(type) vclVector(c(a = 1L, b = NA), type = type)),
    list(lazy = parent + 1, view = block(parent, 1L, 2L, 2L, 3L))
  )
  copy_objects <- strip_environment(function(objects) lapply(objects, gpuR::deepcopy))
  returned <- call_remote(copy_objects, objects)
  expect_identical(as_host(returned), as_host(objects))
  expect_identical(lapply(returned, typeof), lapply(objects, typeof))

  apply_function <- strip_environment(function(f, x) f(x))
  halve <- gpuFunction(strip_environment(function(x) x / 2))
  synchronize(halve(x))
  expect_equal(call_remote(apply_function, halve, x)[], labelled / 2)
  fit <- qr(vclMatrix(diag(2, 2)))
  expect_equal(call_remote(strip_environment(function(fit) qr.coef(fit, c(2, 4))), fit)[], c(1, 2))
}

# Expects tests that use mirai to pass in a subprocess. Its finalizers crash a fork, and
# later tests fork this one.
expect_with_mirai <- function(code) {
  testthat::skip_if(!nzchar(system.file(package = "mirai")), "mirai is not installed")
  local_worker_envvars()
  directory <- normalizePath(test_path())
  script <- substitute(env = list(directory = directory, code = substitute(code)), {
    library(gpuR)
    library(testthat)
    invisible(source_test_helpers(directory, globalenv()))
    test_that("mirai", code)
    cat("all passed")
  })
  output <- do.call(run_in_subprocess, list(script))
  testthat::expect("all passed" %in% output, paste(output, collapse = "\n"))
}
