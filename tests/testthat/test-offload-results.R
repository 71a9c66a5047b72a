# The large results of with_gpu() are unclassed device vectors, which must behave as base R's.

design <- matrix(sin(seq_len(8000)), 100, 80)
gram <- base::crossprod(design)

is_only_on_device <- function(x) gpuR:::cpp_get_residencies(list(x)) == 2L

compute_gram <- function() {
  result <- with_gpu(crossprod(design), min_size = 0)
  stopifnot(is_only_on_device(result))
  result
}

# Its components are long enough to stay on the device.
fit_large_model <- function(evaluate = with_gpu) {
  x <- sin(seq_len(33000))
  frame <- data.frame(x = x, y = x + cos(seq_len(33000) * 3))
  evaluate(lm(y ~ x, frame), min_size = 0)
}
evaluate_plainly <- function(code, min_size) code

evaluate_in_fork <- function(code) {
  skip_on_os("windows")
  parallel::mccollect(parallel::mcparallel(code), wait = FALSE, timeout = 60)[[1L]]
}

count_transferred_bytes <- function(code, direction = "downloaded") {
  before <- gpuStats()[[direction]]
  force(code)
  gpuStats()[[direction]] - before
}

test_that("a forked child reads a result, its copies and a lazy result", {
  skip_without_double()
  result <- compute_gram()
  named <- result
  dimnames(named) <- list(1:80, NULL)
  flattened <- as.vector(result)
  lazy <- with_gpu(result * 2 + 1, min_size = 0)
  is_positive <- with_gpu(result > 1, min_size = 0)
  values <- list(result, named, flattened, lazy, is_positive)
  expect_true(all(vapply(values, is_only_on_device, NA)))
  expected <- list(gram, `rownames<-`(gram, 1:80), c(gram), gram * 2 + 1, gram > 1)
  expect_equal(evaluate_in_fork(lapply(values, function(x) x[])), expected)
  expect_equal(evaluate_in_fork(values), expected)
  expect_equal(evaluate_in_fork(with_gpu(result %*% lazy, min_size = 0)), gram %*% expected[[4L]])
  expect_equal(evaluate_in_fork(gpuR:::to_host(lazy)), expected[[4L]])
  expect_equal(evaluate_in_fork({
    named[1L] <- 0
    c(named[1L], result[1L])
  }), c(0, gram[1L]))
  expect_equal(values, expected)
})

test_that("mclapply() works inside with_gpu()", {
  skip_without_double()
  skip_on_os("windows")
  sums <- with_gpu(min_size = 0, {
    result <- crossprod(design) * 2 + 1
    was_on_device <- is_only_on_device(result)
    parallel::mclapply(1:2, function(i) sum(result[i, ]) + sum(result %*% result), mc.cores = 2L)
  })
  expected <- gram * 2 + 1
  expect_true(was_on_device)
  expect_equal(unlist(sums), rowSums(expected)[1:2] + sum(expected %*% expected))
})

test_that("forks download a result once and leave it on the device; system() downloads nothing", {
  skip_without_double()
  evaluate_in_fork(NULL)
  result <- compute_gram()
  expect_equal(count_transferred_bytes(system("true")), 0)
  expect_gte(count_transferred_bytes(evaluate_in_fork(NULL)), 8 * length(gram))
  expect_equal(count_transferred_bytes(evaluate_in_fork(NULL)), 0)
  expect_equal(count_transferred_bytes(with_gpu(result * 2 + 1, min_size = 0), "uploaded"), 0)
  expect_equal(count_transferred_bytes(expect_equal(result, gram)), 0)
})

test_that("a gpuR object is still unreadable in a forked child", {
  skip_without_double()
  result <- compute_gram()
  objects <- list(vclMatrix(result), gpuMatrix(result))
  read_object <- function(x) tryCatch(x[], gpuR_fork_error = function(error) "rejected")
  expect_identical(evaluate_in_fork(lapply(objects, read_object)), list("rejected", "rejected"))
})

test_that("the components of a fit are copied with no download, and read in a forked child", {
  skip_without_double()
  fit <- fit_large_model()
  expected <- fit_large_model(evaluate_plainly)
  copy_components <- function(fit) list(unname(fit$residuals), as.numeric(fit$qr$qr))
  expect_equal(count_transferred_bytes(copies <- copy_components(fit)), 0)
  names <- c("residuals", "effects", "fitted.values", "qr")
  expect_gt(count_transferred_bytes(actual <- evaluate_in_fork(list(fit[names], copies))), 0)
  expect_equal(actual, list(expected[names], copy_components(expected)))
  copies[[1L]][1L] <- 0
  expect_equal(fit[names], expected[names])
})

test_that("live results may exceed the device's memory", {
  expected <- lapply(1:12, function(k) gram * k + 1)
  local_free_memory(4 * 8 * length(gram))
  expect_silent(results <- with_gpu(min_size = 0, {
    lapply(1:12, function(k) crossprod(design) * k + 1)
  }))
  expect_true(all(vapply(results, is_only_on_device, NA)))
  expect_equal(evaluate_in_fork(results), expected)
  expect_equal(results, expected)
})

test_that("a lazy result is streamed, and a call falls back, once they do not fit", {
  skip_without_double()
  result <- compute_gram()
  lazy <- with_gpu(result * 2 + 1, min_size = 0)
  definite <- gram + base::diag(80)
  withr::local_options(gpuR.memory.limit = 4 * length(gram))
  expect_equal(lazy, gram * 2 + 1)
  expect_silent(factor <- with_gpu(chol(definite), min_size = 0))
  expect_equal(factor, base::chol(definite))
})

test_that("a loop's dead results and operands are freed", {
  skip_without_double()
  gpuRelease()
  used_bytes <- gpuStats()$used
  with_gpu(min_size = 0, for (k in 1:30) total <- crossprod(design + k)[1L])
  gpuRelease()
  expect_lte(gpuStats()$used, used_bytes)

  # The attribute's finalizer runs only once the matrix is unreachable.
  is_collected <- FALSE
  make_observed_matrix <- function() {
    sentinel <- new.env(parent = emptyenv())
    reg.finalizer(sentinel, function(environment) is_collected <<- TRUE)
    `attr<-`(design + 0, "sentinel", sentinel)
  }
  operand <- make_observed_matrix()
  with_gpu(min_size = 0, {
    crossprod(operand)
    was_cached <- gpuR:::cpp_get_residencies(list(operand)) == 1L
    rm(operand)
    for (generation in 1:2) gpuRelease()
    was_collected <- is_collected
  })
  expect_true(was_cached)
  expect_true(was_collected)
})

test_that("an operand is uploaded again only after a write", {
  skip_without_double()
  operand <- design + 0
  uploaded_bytes <- count_transferred_bytes(direction = "uploaded", with_gpu(min_size = 0, {
    first <- crossprod(operand)
    second <- crossprod(operand)
    operand[2L] <- 5
    third <- crossprod(operand)
  }))
  expect_equal(uploaded_bytes, 2 * 8 * length(design))
  expect_equal(list(first, second, third), list(gram, gram, base::crossprod(operand)))
})

test_that("a write by C code changes later results only, whether or not the operand fits", {
  skip_without_double()
  skip_if_not_installed("data.table")
  for (limit in list(NULL, 4e4)) {
    withr::local_options(gpuR.memory.limit = limit)
    table <- data.table::data.table(x = c(design))
    column <- table$x
    with_gpu(min_size = 0, {
      before <- column * 2 + 1
      data.table::set(table, 2L, "x", 5)
      after <- column * 2 + 1
    })
    expect_true(is_only_on_device(before))
    expect_equal(before, c(design) * 2 + 1)
    expect_equal(after, replace(c(design), 2L, 5) * 2 + 1)
  }
})

test_that("changing attributes downloads nothing", {
  skip_without_double()
  result <- compute_gram()
  calls <- expression(
    drop(x), as.vector(x), as.numeric(x), unname(`dimnames<-`(x, list(1:80, NULL))),
    `storage.mode<-`(x, "double"), `attr<-`(x, "unit", "m"), `dim<-`(x, NULL),
    drop(`dim<-`(x, c(1L, 6400L))), unclass(structure(x, class = "gram"))
  )
  for (call in calls) {
    downloaded_bytes <- count_transferred_bytes(actual <- eval(call, list(x = result)))
    expect_equal(downloaded_bytes, 0, label = deparse1(call))
    expect_equal(actual, eval(call, list(x = gram)), label = deparse1(call))
  }
})

test_that("an assignment changes one variable, and the device sees it", {
  skip_without_double()
  for (is_read_first in c(FALSE, TRUE)) {
    result <- compute_gram()
    if (is_read_first) result[1L]
    copy <- result
    flattened <- `dim<-`(result, NULL)
    for (i in seq_along(result)) result[i] <- result[i] + 1
    expect_equal(list(result, copy, flattened), list(gram + 1, gram, c(gram)))
    expect_equal(with_gpu(result * 2 + 1, min_size = 0), gram * 2 + 3)
  }
})

test_that("options(gpuR.download) does not apply", {
  skip_without_double()
  for (policy in c("warn", "error")) {
    withr::local_options(gpuR.download = policy)
    expect_silent(
      actual <- list(runmed(compute_gram(), 3), with_gpu(runmed(crossprod(design), 3), 0))
    )
    expect_equal(actual, list(runmed(gram, 3), runmed(gram, 3)))
  }
})

test_that("gpuR's masking functions treat a result as a base R matrix", {
  skip_without_double()
  host_values <- gpuR:::to_host(compute_gram())
  calls <- expression(
    sweep(x, 2L, 1:80), apply(x, 1L, sum), cor(x), var(x), sd(x), cbind(x, 1), rowSums(x),
    ifelse(x, 1, 2), diag(x), outer(x, 1:2), pmax(x, 0), c(dist(x)), crossprod(x), x %*% x,
    scale(x), matrix(x, 40L), rowsum(x, rep(1:2, 40L)), max.col(x, "first"), order(x),
    xor(x, FALSE), atan2(x, 1), pnorm(x), log(abs(x), 2),
    all.equal(x, gram), typeof(x), class(x), as.matrix(x), svd(x)$d, qr(x)$rank, det(x)
  )
  for (call in calls) {
    actual <- eval(call, list(x = compute_gram()))
    expect_equal(actual, eval(call, list(x = host_values)), label = deparse1(call))
  }
  result <- compute_gram()
  expect_identical(evaluate_in_fork(ifelse(result, 1, 2)), ifelse(host_values, 1, 2))
})

test_that("a result takes the precision of a gpuR operand, as a base R matrix does", {
  skip_without_double()
  result <- compute_gram()
  single <- vclMatrix(gram, type = "float")
  expect_identical(class(single + result), class(single + gram))
  expect_equal((single + result)[], 2 * gram, tolerance = 1e-6)
  expect_true(is_only_on_device(result))
})

test_that("a socket worker without gpuR receives plain values", {
  skip_without_double()
  cluster <- local_cluster(1L)
  read_values <- function(values) list(lapply(values, sum), isNamespaceLoaded("gpuR"))
  environment(read_values) <- baseenv()
  values <- list(compute_gram(), fit_large_model()$qr$qr)
  actual <- parallel::clusterCall(cluster, read_values, values)[[1L]]
  expect_equal(actual, list(list(sum(gram), sum(fit_large_model(evaluate_plainly)$qr$qr)), FALSE))
})

test_that("a saved result has no reference to gpuR", {
  skip_without_double()
  bytes <- serialize(list(compute_gram(), fit_large_model()$residuals), NULL)
  expect_length(grepRaw("gpuR", bytes, fixed = TRUE), 0L)
  expect_equal(unserialize(bytes), list(gram, fit_large_model(evaluate_plainly)$residuals))
})

test_that("a result outlives setContext(), gpuRelease() and the namespace", {
  skip_without_double()
  actual <- eval_in_subprocess(env = c(POCL_DEVICES = "pthread pthread"), {
    design <- matrix(sin(seq_len(8000)), 100, 80)
    results <- with_gpu(list(crossprod(design), crossprod(design) * 2 + 1), min_size = 0)
    setContext(nrow(listContexts()))
    gpuRelease()
    mixed <- with_gpu(crossprod(design) * 2 + results[[1L]], min_size = 0)
    explicit <- (vclMatrix(crossprod(design)) + vclMatrix(results[[1L]]) + results[[1L]])[]
    unloadNamespace("gpuR")
    gc()
    c(results, list(mixed, explicit))
  })
  expect_equal(actual, list(gram, gram * 2 + 1, gram * 3, gram * 3))
})

# Any output fails the session of eval_in_subprocess().
compare_with_plain_evaluation <- quote({
  compute_values <- function() {
    x <- matrix(sin(seq_len(8000)^2), 100, 80)
    list(solve(crossprod(x)), exp(x) + 1, coef(lm(mpg ~ wt, mtcars)), matrix(1:4000, 50) * 2L)
  }
  first <- with_gpu(compute_values(), min_size = 0)
  second <- with_gpu(compute_values(), min_size = 0)
  c(identical(first, compute_values()), identical(second, first))
})

test_that("with no OpenCL platform, the code is evaluated silently", {
  skip_on_os(c("windows", "mac"))
  variables <- c(OCL_ICD_VENDORS = withr::local_tempdir(), OCL_ICD_FILENAMES = NA)
  actual <- eval_in_subprocess(
    c(.(compare_with_plain_evaluation), nrow(listContexts()) == 0L), variables
  )
  expect_identical(actual, rep(TRUE, 3L))
})

test_that("with no double precision, the code is evaluated silently", {
  actual <- eval_in_subprocess(
    c(.(compare_with_plain_evaluation), !deviceHasDouble(), gpuStats()$launched == 0),
    c(RELAY_NO_FP64 = "1", make_relay_envvars())
  )
  expect_identical(actual, rep(TRUE, 4L))
})
