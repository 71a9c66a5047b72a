# The comparison of examples, and a sample of R's own; tools/compare-examples.R runs them all.

test_that("values may differ only by rounding, and by the signs of whole vectors", {
  differs <- function(actual, expected, ...) {
    snapshots <- lapply(list(actual, expected), snapshot_value, "with_gpu")
    !is.null(describe_value_difference(snapshots[[1L]], snapshots[[2L]], ...))
  }
  x <- matrix(c(1, 2, 3, 4), 2L)
  expect_false(differs(list(a = c(1 + 1e-12, 1e-17, NA)), list(a = c(1, 0, NA))))
  expect_true(differs(c(1, 1e-3), c(1, 1.01e-3)))
  expect_true(differs(c(1, NA), c(1, 2)))
  expect_true(differs(c(1L, NA), 1:2))
  expect_true(differs(1e300, Inf))
  expect_true(differs(1:2, c(1, 2)))
  expect_true(differs(c(a = 1), c(b = 1)))
  expect_true(differs(quote(f(x[, 1])), quote(f(y[, 1]))))
  expect_true(differs(x * c(1, 1, -1, -1), x))
  expect_false(differs(x * c(1, 1, -1, -1), x, allows_signs = TRUE))
  expect_true(differs(x * c(1, 1, 1, -1), x, allows_signs = TRUE))
})

test_that("printed numbers are compared to their precision", {
  expect_true(is_same_text("a 0.1235  0 <0x55d0a1b2>", "a 1.234568e-01 -1e-17 <0x55d0ffff>"))
  expect_true(is_same_text("1+0i", "1-0i"))
  expect_false(is_same_text("0.125", "0.123"))
  expect_false(is_same_text("df 3", "df 4"))
  expect_false(is_same_text("a  1", "a 1"))
  expect_false(is_same_text("-0.5", "0.5"))
  expect_true(is_same_text("-0.5", " 0.5", allows_signs = TRUE))
})

test_that("the comparison finds each kind of difference, and survives a timeout", {
  skip_without_double()
  skip_if_not_installed("callr")
  cases <- rbind(
    c("x * runif(1); system.time(x)", "agrees", ""),
    c("isS4(x)", "disagrees", "value"),
    c("cat(class(x))", "disagrees", "output"),
    c("stopifnot(!isS4(x))", "disagrees", "error"),
    c("{ if (isS4(x)) warning('a'); 1 }", "disagrees", "warnings"),
    c("{ if (isS4(x)) message('a'); 1 }", "disagrees", "messages"),
    c("if (isS4(x)) 1 else invisible(1)", "disagrees", "visibility"),
    c("{ runif(isS4(x)); 1 }", "disagrees", "Random.seed"),
    c("y <- nchar(tempfile()) + as.numeric(Sys.time()) %% 1", "nondeterministic", ""),
    c("if (FALSE) system2('true')", "skipped", "system2"),
    c("get('system2')('true')", "skipped", "another process")
  )
  examples <- lapply(cases[, 1L], function(code) c("x <- c(1, 2)", code))
  names(examples) <- paste0("base/", seq_along(examples))
  results <- compare_examples(examples, "objects")
  expect_identical(results$status, cases[, 2L])
  expect_true(all(mapply(grepl, cases[, 3L], results$detail)))

  examples <- list("base/a" = "repeat {}", "base/b" = "repeat {}")
  expect_identical(compare_examples(examples, "objects", timeout = 0.2)$status, rep("timeout", 2L))
})

test_that("R's examples return the same results on the device and the host", {
  skip_without_double()
  skip_if_not_installed("callr")
  examples <- extract_examples(c("base", "stats"), paste0(
    "/(apply|col|dput|duplicated|marginSums|rawConversion|",
    "approxfun|model.extract|pp.test|prop.test|symnum)$"
  ))
  skip_if(length(examples) == 0L, "R was installed without its help pages")
  expect_examples_agree(compare_examples(examples, "objects", timeout = 300))
})
