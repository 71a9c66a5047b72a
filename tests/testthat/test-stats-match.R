test_that("match() and %in% distinguish NA from NaN, but not 0 from -0", {
  withr::local_seed(1)
  x <- sample(c(NA, NaN, 0, -0, Inf, -Inf, 0.5, 1:200), 6000, TRUE)
  table <- c(NaN, -0, sample(300, 200, TRUE), NA, Inf)
  expect_base(match(x, table), x = x, table = table, .result = "device")
  expect_base(match(table, x, nomatch = -1), x = x, table = table, .host = "table")
  expect_base(x %in% table, x = matrix(x, 3), table = table, .host = "table", .family = "gpu")
  expect_base(match(x, table), x = c(TRUE, NA, FALSE), table = c(a = 2L, b = NA, c = 1L))
  expect_base(match(x, table), x = c(2L, NA), table = c(NaN, 2.5, NA, 2))
  expect_base(list(0.5 %in% x, match(x, 1[0]), match(1[0], x)), x = x, .moves = TRUE)
  expect_base(match(x, c(0.1, 0.5)), x = c(0.1, 0.5), .type = "float")
})

test_that("match() leaves other arguments to base R", {
  x <- c(2, 1, NA)
  expect_base(match(x, 1:2, incomparables = 1), x = x)
  expect_base(list(x %in% c("1", "b"), match(factor(2:3), x), x %in% NULL, match(x, 1i)), x = x)
  expect_base(match(x, sum), x = x)
})

test_that("the masks reach the generic that they hide", {
  withr::defer(detach("masked_generic"))
  position <- match("package:gpuR", search()) + 1L
  attach(list(`%in%` = function(x, table) "masked"), position, "masked_generic", FALSE)
  expect_identical(asS4(1) %in% 1, "masked")
  expect_true(vclVector(1) %in% 1)
})

test_that("distinct elements keep their order", {
  withr::local_seed(2)
  special <- c(a = -0, b = NA, c = 0, d = NaN, e = NA)
  for (x in list(special, sample(c(NA, 1:3000), 5000, TRUE), 3:1)) {
    for (from_last in c(FALSE, TRUE)) {
      expect_base(unique(x, fromLast = .(from_last)), x = x, .ulps = 0, .result = "device")
      expect_base(duplicated(x, FALSE, .(from_last)), x = x, .result = "device")
      expect_base(anyDuplicated(x, fromLast = .(from_last)), x = x)
    }
  }
  expect_base(list(unique(x), duplicated(x), anyDuplicated(x)), x = integer())
  expect_base(list(unique(x, 1), duplicated(x, NA), unique(x * 1i)), x = c(1, 1, NA, NA))
  expect_base(unique(x, fromLast = NA), x = 1:2)
})

test_that("the rows or the columns of a matrix are compared", {
  withr::local_seed(3)
  x <- matrix(sample(c(0L, 1L, NA), 600, TRUE), 200, dimnames = list(id = 200:1, NULL))
  for (x in list(x, unname(x), `colnames<-`(unname(x), 1:3), x[, 1, drop = FALSE])) {
    expect_base(list(duplicated(x, fromLast = TRUE), anyDuplicated(x)), x = x)
    expect_base(duplicated(x, FALSE, 2), x = t(x))
    expect_base(unique(x), x = x, .moves = !is.null(rownames(x)))
    expect_base(unique(x, MARGIN = 2), x = t(x), .moves = !is.null(rownames(x)))
  }
  expect_base(duplicated(x, MARGIN = 0), x = x, .moves = TRUE)
  expect_base(unique(x, MARGIN = 3), x = x)
  expect_base(list(unique(x), duplicated(x)), x = array(c(1L, 1L, 2L, 2L), c(2, 3, 2)))
})
