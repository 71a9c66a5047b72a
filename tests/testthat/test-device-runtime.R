test_that("library() is silent and starts no driver", {
  skip_if_not(file.exists("/proc/self/maps"))
  printed <- run_in_subprocess({
    library(gpuR)
    cat(any(grepl("libOpenCL|pocl", readLines("/proc/self/maps"))))
  })
  expect_identical(printed, "FALSE")
})

test_that("gpuR's functions come before those of stats, even if it is attached first", {
  printed <- run_in_subprocess(env = c(R_DEFAULT_PACKAGES = "NULL"), {
    suppressMessages(library(gpuR))
    library(stats)
    cat(identical(plogis, gpuR::plogis))
  })
  expect_identical(printed, "TRUE")
})

skip_without_double()

test_that("a chain of operations is one kernel, built once for all sizes and scalars", {
  a <- vclVector(c(1, 2, 3))
  expect_identical(measure_counter_delta("launched", result <- (a - 1) * a + 2), 1)
  longer <- vclVector(as.double(1:50))
  expect_identical(measure_counter_delta("compiled", (longer - 7) * longer + 0.5), 0)
  expect_identical(measure_counter_delta("launched", result), 0)
  expect_identical(measure_counter_delta("launched", sum((a - 1) * a)), 1)
})

test_that("an array that is used again is materialized", {
  a <- vclVector(c(1, 2, 3))
  d <- a * a + 1
  expect_identical(c(sum(d), max(d)), c(17, 10))
  expect_identical(measure_counter_delta("launched", d), 0)
})

test_that("a long loop of updates runs in constant memory and stops compiling", {
  x <- vclVector(0, 1000)
  expected <- 0
  run_iterations <- function(count) {
    for (i in seq_len(count)) {
      x <<- x * 0.99 + i
      expected <<- expected * 0.99 + i
    }
  }
  run_iterations(200)
  gpuRelease()
  before <- gpuStats(reset = TRUE)
  run_iterations(1e5)
  expect_identical(gpuStats()$compiled, 0)
  # Only R can free each materialized result, so the pool's GC threshold bounds the peak.
  expect_lt(gpuStats()$peak - before$used, 2^26)
  gpuRelease()
  expect_lte(gpuStats()$used, before$used + 8192)
  expect_identical(x[], rep(expected, 1000))
})

test_that("a loop needs no gc(), and stays within the limit", {
  a <- vclVector(1, 1e6) + 0
  synchronize(a)
  gpuRelease()
  limit <- gpuStats(reset = TRUE)$used + 6e7
  withr::local_options(gpuR.memory.limit = limit)
  for (i in 1:60) {
    b <- a * i
    if (i %% 2 == 0) synchronize(b) else expect_identical(.subset(b, 5), as.double(i))
  }
  expect_lte(gpuStats()$peak, limit)

  kept <- list()
  expect_error(
    for (i in 1:20) synchronize(kept[[i]] <- a + i),
    "cannot allocate 8 MB",
    class = "gpuR_out_of_memory"
  )
  expect_identical(sum(kept[[7]]), 8e6)
  kept <- kept[length(kept)]
  expect_identical(kept[[1]][1], 1 + i)
  options(gpuR.memory.limit = "lots")
  expect_error(a + 1, "gpuR.memory.limit", class = "gpuR_argument_error")
})

test_that("neither a slot nor a loaded copy keeps device memory alive", {
  gpuRelease()
  before <- gpuStats()$used
  x <- vclVector(as.double(1:1e5))
  loaded <- unserialize(serialize(x, NULL))
  expect_identical(sum(loaded), sum(x))
  slots <- list(x@address, loaded@address)
  rm(x, loaded)
  gpuRelease()
  expect_identical(gpuStats()[c("used", "cached")], list(used = before, cached = 0))
})

test_that("a kernel that fails to build reports the log and the numbered source", {
  source <- "__kernel void broken(__global int* x) {\n  x[0] = undeclared;\n}"
  printed <- run_in_subprocess(
    tryCatch(gpuR:::cpp_build_kernel(.(source), "broken"), gpuR_build_error = print)
  )
  expect_match(printed, "undeclared", all = FALSE)
  expect_match(printed, "2:   x[0] = undeclared;", fixed = TRUE, all = FALSE)
})

test_that("operands from two contexts are an error, and an object can be moved", {
  skip_if_not(any(grepl("pocl", listContexts()$platform, ignore.case = TRUE)), "needs PoCL")
  printed <- run_in_subprocess(env = c(POCL_DEVICES = "pthread pthread"), {
    library(gpuR)
    ids <- utils::tail(with(listContexts(), context[device_type == "cpu"]), 2)
    a <- vclVector(1:2, ctx_id = ids[1])
    b <- vclVector(3:4, ctx_id = ids[2])
    before <- currentContext()
    cat(
      tryCatch(a + b, gpuR_context_error = function(error) "rejected"),
      (b + 1:2)@.context_index == ids[2], as.vector(vclVector(a, ctx_id = ids[2]) + b),
      currentContext() == before
    )
  })
  expect_identical(printed, "rejected TRUE 4 6 TRUE")
})

test_that("R exits cleanly while the driver is still busy", {
  printed <- run_in_subprocess(env = c(POCL_KERNEL_CACHE = "0"), {
    x <- gpuR::vclMatrix(1:1e4, 100)
    queued <- gpuR::colSums(x + 1L)
  })
  expect_identical(printed, character())
})

test_that("a fork after first use gets an error immediately", {
  skip_on_os("windows")
  x <- vclVector(1:3)
  child <- parallel::mcparallel(tryCatch(sum(x), gpuR_fork_error = function(error) "rejected"))
  expect_identical(parallel::mccollect(child)[[1]], "rejected")
  expect_identical(sum(x), 6L)
})
