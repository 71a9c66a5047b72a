# Transfers of gpuR objects between processes, and between devices.

skip_on_cran()

test_that("objects are sent to and from a socket cluster", {
  skip_without_device()
  cluster <- local_cluster(1L)
  expect_round_trip(function(f, ...) parallel::clusterCall(cluster, f, ...)[[1L]])

  twice <- gpuKernel("kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }", "twice")
  run_kernel <- strip_environment(function(kernel) {
    x <- gpuR::vclVector(1:3)
    kernel(x)
    x[]
  })
  expect_identical(parallel::clusterCall(cluster, run_kernel, twice)[[1L]], run_kernel(twice))
})

test_that("objects are sent to and from futures", {
  skip_without_double()
  skip_if_not_installed("future")
  previous <- future::plan(future::cluster, workers = local_cluster(1L))
  withr::defer(future::plan(previous))
  withr::local_options(future.globals.onReference = "ignore")
  expect_round_trip(function(f, ...) {
    globals <- list(f = f, arguments = list(...))
    future::value(future::future(do.call(f, arguments), globals = globals))
  })
  x <- vclMatrix(volcano)
  expect_identical(future::value(future::future(colSums(x + 1)))[], colSums(x + 1)[])
})

test_that("objects are sent to and from mirai", {
  expect_with_mirai({
    mirai::daemons(1L)
    withr::defer(mirai::daemons(0L))
    expect_round_trip(function(f, ...) {
      mirai::mirai(do.call(f, arguments), f = f, arguments = list(...))[]
    })
  })
})

test_that("every device call in a fork raises an error, and the parent's objects stay valid", {
  skip_without_double()
  skip_on_os("windows")
  x <- vclMatrix(diag(2, 3))
  pending <- x + 1
  kernel <- gpuKernel("kernel void zero(global double* x) { x[get_global_id(0)] = 0; }", "zero")
  kernel(deepcopy(x))
  calls <- expression(
    x[], pending[], x[1, 1], fft(x), x %*% x, solve(x), sum(x * 2), vclVector(1:3), gpuRnorm(3),
    synchronize(), print(x), serialize(x, NULL), kernel(x), x + 1
  )
  child <- parallel::mcparallel({
    messages <- lapply(calls, function(code) {
      tryCatch(class(eval(code)), gpuR_fork_error = conditionMessage)
    })
    rm(x, pending, kernel)
    gpuRelease()
    unlist(messages)
  })
  messages <- parallel::mccollect(child, wait = FALSE, timeout = 20)[[1L]]
  expect_length(messages, length(calls))
  expect_identical(calls[!grepl("makeCluster", messages)], expression())
  expect_identical(pending[], diag(2, 3) + 1)
  expect_identical(sum(x), 6)
})

test_that("a fork before first use works, and the parent can use its results", {
  skip_on_os(c("windows", "mac"))
  output <- run_in_subprocess({
    library(gpuR)
    results <- parallel::mclapply(1:2, function(k) vclVector(1:3) * k, mc.cores = 2L)
    cat(class(results[[2L]]), sum(results[[1L]] + results[[2L]]))
  })
  expect_identical(output, "ivclVector 18")
})

test_that("objects are copied between contexts, and neither context waits for the other", {
  two_devices <- c(POCL_DEVICES = "pthread pthread", POCL_MAX_PTHREAD_COUNT = "2")
  output <- run_in_subprocess(env = two_devices, {
    library(gpuR)
    if (nrow(listContexts()) < 2L) quit()
    x <- vclMatrix(1:6 / 2, 2, dimnames = list(c("a", "b"), NULL), type = "float", ctx_id = 1)
    y <- vclMatrix(x + 1, ctx_id = 2)
    cat(class(y), y@.context_index, identical(y[], x[] + 1), "")
    cat(tryCatch(x + y, gpuR_context_error = function(error) "rejected"), "")

    spin <- gpuKernel("kernel void spin(global uint* x, int n) {
      uint v = x[0];
      for (int i = 0; i < n; i++) v = v * v + i;
      x[0] = v;
    }")
    busy <- vclVector(1L, ctx_id = 1)
    measure_seconds <- function(count) {
      spin(busy, count)
      queued <- system.time(gcFirst = FALSE, {
        pending <- x %*% t(x + 1)
        sum(y %*% t(y + 1))
      })
      c(queued[[3L]], system.time(synchronize(pending), gcFirst = FALSE)[[3L]])
    }
    measure_seconds(1L)
    # The first device is still busy after more work is queued there and the second has finished.
    elapsed <- measure_seconds(300000000L)
    cat(elapsed[1L] < elapsed[2L])
  })
  skip_if(length(output) == 0L, "one device")
  expect_identical(output, "fvclMatrix 2 TRUE rejected TRUE")
})
