skip_without_mocks()
skip_if(nzchar(Sys.getenv("GPUR_NO_COMPILER")), "R cannot build C code here")

build_directory <- withr::local_tempdir()
file.copy(test_path("fixtures", "kept_pointer.c"), build_directory)
log <- withr::with_dir(build_directory, {
  run_command(file.path(R.home("bin"), "R"), c("CMD", "SHLIB", "kept_pointer.c"), c(R_TESTS = NA))
})
if (attr(log, "status") != 0L) stop(log)
client <- dyn.load(file.path(build_directory, paste0("kept_pointer", .Platform$dynlib.ext)))
retain_pointer <- function(x) .Call(client$keep, x)
write_through_pointer <- function(index, value) .Call(client$poke, index, value)

serialize_round_trip <- function(x, version) unserialize(serialize(x, NULL, version = version))

# Each returns the values of a device vector in another kind of host memory.
preparations <- list(
  "host copy" = identity,
  "version 2" = function(x) serialize_round_trip(x, 2),
  "version 3" = function(x) serialize_round_trip(x, 3),
  "base result" = function(x) stats::punif(x),
  "view" = function(x) slice(x, 1, length(x))
)

for (mechanism in c("page tracking", "digest")) {
  variables <- c(GPUR_NO_PAGE_TRACKING = if (mechanism == "digest") "1" else NA)

  test_that(paste("a write of one element through a retained pointer is detected by", mechanism), {
    withr::local_envvar(variables)
    for (n in c(100, 3e5)) {
      for (prepare in preparations) {
        x <- prepare(vclVector(numeric(n)))
        total <- 0
        # Each request for a pointer may move the elements of a loaded object.
        for (request in 1:2) {
          retain_pointer(x)
          for (index in c(request, n * 0.51 + request, n + 1 - request)) {
            expect_identical(sum(x), total)
            expect_identical(measure_counter_delta("uploaded", sum(x)), 0)
            write_through_pointer(index, 1)
            total <- total + 1
            expect_identical(sum(x), total)
          }
          gc(full = FALSE)
        }
      }
    }
  })
}

for (mechanism in c("page tracking", "digest")) {
  variables <- c(GPUR_NO_PAGE_TRACKING = if (mechanism == "digest") "1" else NA)

  test_that(paste("writes by threads and system calls are detected by", mechanism), {
    withr::local_envvar(variables)
    path <- withr::local_tempfile()
    # The larger size spans huge pages.
    for (n in c(1e5, 7e5)) {
      written_count <- n - 2000
      writeBin(rep(3, written_count), path)
      for (prepare in preparations) {
        x <- prepare(vclVector(numeric(n)))
        retain_pointer(x)
        expect_identical(sum(x), 0)
        .Call(client$increment_in_threads)
        expect_identical(sum(x), written_count)
        expect_identical(.Call(client$read_file, path), written_count)
        expect_identical(sum(x), 3 * written_count)
      }
    }
  })

  test_that(paste("repeated reads by base R cause no upload with", mechanism), {
    withr::local_envvar(variables)
    x <- vclVector(numeric(1e5))
    retain_pointer(x)
    sum(x)
    retain_pointer(x)
    expect_identical(measure_counter_delta("uploaded", sum(x)), 0)
  })

  test_that(paste("objects that share memory each see a write with", mechanism), {
    withr::local_envvar(variables)
    x <- stats::punif(vclVector(numeric(1e5)))
    retain_pointer(x)
    with_attribute <- `attr<-`(x, "unit", "m")
    for (total in c(1, 2)) {
      c(sum(x), sum(with_attribute))
      expect_identical(measure_counter_delta("uploaded", c(sum(x), sum(with_attribute))), 0)
      write_through_pointer(54321, total)
      expect_identical(c(sum(x), sum(with_attribute)), c(total, .subset(with_attribute, 54321)))
    }
  })

  test_that(paste("a forked child does not affect", mechanism), {
    withr::local_envvar(variables)
    x <- stats::punif(vclVector(numeric(3e5)))
    retain_pointer(x)
    sum(x)
    child <- parallel::mcparallel({
      write_through_pointer(54321, 5)
      element <- x[54321]
      rm(x)
      gc()
      element
    })
    expect_identical(parallel::mccollect(child)[[1]], 5)
    expect_identical(measure_counter_delta("uploaded", sum(x)), 0)
    write_through_pointer(54321, 1)
    expect_identical(sum(x), 1)
  })
}

test_that("a retained pointer aliases its object, and no derived object", {
  x <- vclVector(numeric(1e5))
  retain_pointer(x)
  derived <- structure(x, unit = "m")
  inplace(`+`, x, 1)
  write_through_pointer(54321, 0)
  expect_identical(c(sum(x), sum(derived)), c(1e5 - 1, 0))
})

test_that("loading gpuR installs no fault handler", {
  printed <- run_in_subprocess({
    client <- dyn.load(.(client[["path"]]))
    before <- .Call(client$get_fault_handler_address)
    library(gpuR)
    cat(.Call(client$get_fault_handler_address) == before)
  })
  expect_identical(printed, "TRUE")
})

test_that("another library's fault handler receives only its own faults", {
  result <- eval_in_subprocess({
    client <- dyn.load(.(client[["path"]]))
    x <- stats::punif(vclVector(numeric(1e5)))
    .Call(client$keep, x)
    sum(x)
    .Call(client$install_fault_handler)
    .Call(client$poke, 54321, 1)
    list(fault_count = .Call(client$cause_fault), total = sum(x))
  })
  expect_identical(result, list(fault_count = 1L, total = 1))
})

test_that("a write to a host operand of any size does not modify earlier results", {
  local_free_memory(2^19)
  for (n in c(2e4, 1e5)) {
    ones <- gpuVector(rep(1, n))
    host <- numeric(n)
    retain_pointer(host)
    filled <- deepcopy(ones)
    filled[] <- host
    results <- list(ones * host, pmin(ones, host), ifelse(ones > 0, host, 2), filled)
    write_through_pointer(7, -5)
    expect_identical(vapply(results, `[`, 0, 7), numeric(4))
  }
})

test_that("data.table's threads can write after the driver's compiler has run", {
  skip_without_double()
  skip_if_not_installed("data.table")
  totals <- eval_in_subprocess({
    data.table::setDTthreads(2)
    columns <- replicate(2, stats::punif(vclVector(rep(c(1, NA), 5e4))), simplify = FALSE)
    lapply(columns, sum)
    # An uncached source, so that the driver's compiler starts.
    gpuKernel(sprintf("kernel void %s(global int* x) {}", basename(tempfile("k"))))
    data.table::setnafill(columns, fill = 2)
    vapply(columns, sum, 0)
  })
  expect_identical(totals, c(1.5e5, 1.5e5))
})
