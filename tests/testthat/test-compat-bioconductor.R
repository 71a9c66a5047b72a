skip_if_not_installed("S4Vectors")

# Evaluates each expression in the global environment of a new process, after the steps of `setup`.
# Returns a description of each that fails:
# - `on_device` must launch a kernel, download nothing implicitly, and agree with its host value;
# - `foreign` must be TRUE.
# nolint start: object_usage_linter. run_in_subprocess() substitutes `.()`.
find_failures <- function(setup, on_device, foreign) {
  run_in_subprocess({
    suppressMessages(.(setup))
    host <- list(v = c(3, 1, 2, 2), m = matrix(c(3, 1, 2, 2, 5, 7), 3))
    device <- list(v = vclVector(host$v), m = vclMatrix(host$m))
    report <- function(code, is_correct) {
      outcome <- tryCatch(is_correct, error = conditionMessage, message = conditionMessage)
      if (!isTRUE(outcome)) cat(deparse(code), ":", format(outcome), "\n")
    }
    for (code in .(on_device)) {
      report(code, {
        expected <- eval(code, host)
        launch_count <- gpuStats()$launched
        options(gpuR.download = "error")
        actual <- gpuR:::to_host(eval(code, list2env(device)))
        gpuStats()$launched > launch_count && all.equal(actual, expected)
      })
    }
    options(gpuR.download = "allow")
    for (code in .(foreign)) report(code, eval(code, device))
  })
}
# nolint end

basic_calls <- expression(var(v), sd(v), pmax(2, v), rank(v), order(v), which.max(v))
generic_calls <- expression(
  var(m), var(host$m, m), mad(v), cor(m), pmin(v, 2), order(v, 4:1), which(v > 1),
  match(2:3, v), v %in% 2, table(v), tapply(v, c(1, 1, 2, 2), sum),
  cbind(m, 1), rowSums(m), t(m), sort(v), unique(v), mean(v),
  (function(m) sapply(1:2, function(j) sum(m[, j])))(m), with_gpu(var(host$m), 0)
)
vector_checks <- expression(
  var(Rle(host$v)) == var(host$v), sd(Rle(host$v)) == sd(host$v), cor(Rle(1:3), Rle(1:3)) > 0.99,
  identical(order(Rle(host$v)), order(host$v)), is(rank(Rle(host$v)), "Rle"),
  is(match(Rle(1:3), 2L), "Rle"), is(Rle(1:3) %in% 2L, "Rle"), sum(table(Rle(host$v))) == 4,
  identical(sapply(SimpleList(a = 1:2), sum), c(a = 3L)), nrow(DataFrame(a = 1:2)) == 2,
  identical(colnames(DataFrame(a = 1, b = I(SimpleList(2)))), c("a", "b")),
  identical(as.vector(match(v, Rle(c(2, 3)))), c(2L, NA, 1L, 1L)),
  identical(order(c(2, 1), decreasing = TRUE), 1:2),
  (function(f) sapply(1:2, "f"))(sqrt)[2] == sqrt(2)
)

test_that("gpuR and S4Vectors work in either order of attaching", {
  skip_without_double()
  for (packages in list(c("gpuR", "S4Vectors"), c("S4Vectors", "gpuR"))) {
    setup <- bquote(lapply(.(packages), library, character.only = TRUE))
    expect_identical(find_failures(setup, basic_calls, vector_checks), character())
  }
})

test_that("so do DelayedArray, IRanges and Matrix, in any order of loading and attaching", {
  skip_if_not(are_long_tests_enabled(), "GPUR_LONG_TESTS is not set")
  skip_if_not_installed("DelayedArray")
  calls <- c(basic_calls, generic_calls, expression(
    apply(m, 1, sum), sweep(m, 2, 1:2), sweep(host$m, 1, m[, 1]), pnorm(v, 1), dnorm(0, sd = v),
    crossprod(m), colMeans(m), drop(m[, 1, drop = FALSE]), rowVars(m), solve(crossprod(m)),
    rowsum(m, c(1, 1, 2)), aperm(m), scale(m)
  ))
  checks <- c(vector_checks, expression(
    is(pnorm(DelayedArray(host$m)), "DelayedArray"), is(t(DelayedArray(host$m)), "DelayedArray"),
    is(sweep(DelayedArray(host$m), 1, 1:3), "DelayedArray"), rowSums(DelayedArray(host$m))[1] == 5,
    apply(DelayedArray(host$m), 2, sum)[1] == 6,
    is(crossprod(DelayedArray(host$m)), "DelayedArray"),
    which.max(Rle(host$v)) == 1, is(pmax(Rle(host$v), Rle(host$v)), "Rle"),
    mad(Rle(host$v)) == mad(host$v), distance(IRanges(1, 2), IRanges(5, 6)) == 2,
    is(slice(Rle(host$v), 2), "Views"), identical(slice(v, 2, 3)[], c(1, 2)),
    distance(m, m)[1, 1] == 0, rowSums(Matrix(host$m, sparse = TRUE))[1] == 5,
    identical(names(dimnames(table(v))), "v"),
    is(pmax(gpuBatch(array(1, c(2, 2, 2))), 2), "gpuBatch"),
    identical(gpuMatrix(DelayedArray(host$m))[], host$m)
  ))
  for (setup in expression(
    lapply(c("gpuR", "DelayedArray"), library, character.only = TRUE),
    lapply(c("DelayedArray", "gpuR"), library, character.only = TRUE),
    c(
      loadNamespace("DelayedArray"), library("BiocGenerics"), library("gpuR"),
      library("DelayedArray")
    ),
    c(library("gpuR"), library("DelayedArray"), unloadNamespace("gpuR"), library("gpuR"))
  )) {
    failures <- find_failures(setup, calls, checks)
    expect(length(failures) == 0L, paste(c(deparse1(setup), failures), collapse = "\n"))
  }
})
