uses <- c("everything", "all.obs", "complete.obs", "na.or.complete", "pairwise")

test_that("cov and cor agree with base R for every use and method", {
  set.seed(1)
  cases <- expand.grid(f = c("cov", "cor"), use = uses, method = c("pearson", "spearman"))
  for (type in c("integer", real_types)) {
    for (missing in c(0, 4)) {
      x <- make_random_values(type, 150, 3)
      y <- make_random_values(type, 150, 2) + 5L
      x[sample(300, missing)] <- NA
      y[sample(150, missing)] <- NA
      colnames(x) <- c("a", "b", "c")
      for (case in asplit(as.matrix(cases), 1)) {
        f <- as.name(case[["f"]])
        use <- case[["use"]]
        method <- case[["method"]]
        expect_base(
          list(.(f)(x, use = use, method = method), .(f)(x, y, use, method)),
          x = x, y = y, .type = type, .ulps = 64, .scale = "largest",
          .moves = method == "spearman" && use == "pairwise"
        )
      }
    }
  }
})

test_that("vectors, host operands and data frames are accepted as in base R", {
  x <- as.matrix(airquality)
  v <- x[, "Wind"]
  expect_same <- function(code, ...) {
    expect_base(.(substitute(code)), x = x, v = v, ..., .ulps = 64, .scale = "largest")
  }
  expect_same(cor(v, v^2), .result = "host")
  expect_same(cov(x, v), .host = "v", .result = "device")
  expect_same(cov(v, x), .host = "v", .result = "device")
  expect_same(var(x, na.rm = TRUE))
  expect_same(c(var(v), sd(v), sd(x), sd(x, na.rm = TRUE)))
  expect_same(cor(x, airquality, "complete"), .moves = TRUE)
  # For a column with NA, base R's warning of a zero deviation varies from run to run.
  expect_same(suppressWarnings(cor(x, method = "kendall")), .moves = TRUE)
  expect_same(cor(v))
  expect_same(cov(x, v[-1]))
  expect_same(cov(x, use = "some"))
  expect_same(cov2cor(cov(x, use = "complete")), .result = "device")
  expect_same(cov2cor(x))
})

test_that("constant, infinite and very short columns have base R's outcome", {
  edge_cases <- list(
    cbind(c(1, 2, 4, 8), 0.1), cbind(c(1, 2, 4, 8), c(1, Inf, 2, 3)), cbind(1, 2),
    cbind(c(1, NA, 3), c(NA, 2, NA)), cbind(c(0.1, 0.1, 0.1, 7), c(1, 2, 4, NA)),
    cbind(c(1, 2, 4, Inf), c(3, 1, 2, NA)), matrix(0, 0, 2)
  )
  for (x in edge_cases) {
    for (use in uses) {
      expect_base(list(cov(x, use = use), cor(x, use = use)), x = x, .scale = 1, .moves = TRUE)
    }
  }
  expect_warning(cor(vclMatrix(edge_cases[[1]])), "standard deviation is zero")
  for (x in list(1, c(1, Inf), c(NA, 1, 2))) expect_base(c(var(x), var(x, na.rm = TRUE)), x = x)
})

test_that("variances stay accurate on data with a large offset or an outlier", {
  skip_without_double()
  set.seed(2)
  for (type in real_types) {
    noise <- make_random_values(type, 50000, 3)
    x <- noise + if (type == "float") 1e4 else 1e9
    if (type == "float") x <- round_to_float(x)
    near_zero <- x - x[1]
    device_x <- as_device(x, type)
    tolerance <- 16 * get_epsilon(type)
    expect_equal(cov(device_x)[], cov(near_zero), tolerance = tolerance)
    expect_equal(sd(device_x), sd(near_zero), tolerance = tolerance)
    device_x[1] <- near_zero[1] <- NA
    expect_equal(
      cor(device_x, use = "pairwise")[], cor(near_zero, use = "pairwise"),
      tolerance = 4 * tolerance
    )
    expect_base(var(x), x = c(1e8, noise), .type = type, .ulps = 16)
  }
})

test_that("long columns have base R's outcome, whatever a sample of their rows shows", {
  set.seed(3)
  rows <- 1030
  for (type in real_types) {
    x <- cbind(make_random_values(type, rows, 37) + rep(0:36, each = rows), seq_len(rows), 0.125)
    edge_cases <- list(
      x, x[, 1:2], replace(x, 2, NA), replace(x, 2, Inf), replace(x, 1, 2^20),
      cbind(x, seq_len(rows) %% 16 == 1)
    )
    for (x in edge_cases) {
      expect_base(list(cov(x), cor(x)), x = x, .type = type, .ulps = 64, .scale = "largest")
    }
    expect_base(cor(t(x)), x = t(edge_cases[[1]]), .type = type, .ulps = 64, .scale = 1)
  }
})

test_that("variances of huge and tiny floats have the range of a double", {
  set.seed(4)
  values <- c(0, 0, stats::rnorm(40000))
  for (scale in c(1e-42, 1e-25, 1e-10, 1e20, 5e37)) {
    expect_base(
      c(sd(x), var(x), sd(c(x, NA), na.rm = TRUE), sd(y), var(y, y), var(y, use = "complete")),
      x = values * scale, y = values[1:99] * scale, .type = "float", .ulps = 16
    )
  }
  for (x in list(c(3e38, -3e38), rep(1e30, 99), sort(10^(-40:37)), rep(1:2 * 1e-30, 64))) {
    expect_base(c(sd(x), var(x)), x = x, .type = "float")
  }
})

test_that("variances of doubles are accurate although their sums of squares leave the range", {
  skip_without_double()
  set.seed(5)
  x <- matrix(stats::rnorm(3000), 1000)
  expect_base(list(var(c(x)), cov(x), cor(x)), x = x * 2^510, .ulps = 64, .scale = "largest")
  for (scale in 2^c(-540, 540)) {
    device_x <- vclMatrix(x * scale)
    expect_equal(sd(device_x) / scale, sd(x), tolerance = 1e-14)
    expect_equal(cor(device_x)[], cor(x), tolerance = 1e-14)
    expect_identical(var(device_x[, 1]), var(x[, 1] * scale))
  }
})

test_that("columns of any scale are correlated and standardised", {
  set.seed(6)
  for (rows in c(20, 600)) {
    x <- (make_random_values("double", rows, 5) + stats::rnorm(rows)) *
      rep(c(1e-25, 1e20, 1, 1e37, 1e-36), each = rows)
    mostly_zero <- cbind(
      c(0, 1e-30, -1e-30, numeric(rows - 3)), c(0, 3e-30, 1e-30, numeric(rows - 3))
    )
    expect_same <- function(code, x, ...) {
      expect_base(.(substitute(code)), x = x, ..., .type = "float", .ulps = 64, .moves = TRUE)
    }
    opposite <- cbind(mostly_zero[, 1], -mostly_zero[, 1])
    for (data in list(x, x[, c(1, 3)], mostly_zero, opposite, cbind(x, 0, 1e30))) {
      expect_same(list(cor(x), cor(x, x)), data, .scale = 1)
    }
    expect_same(cor(x, use = "pairwise"), replace(x, 3, NA), .scale = 1)
    expect_same(c(scale(x)), x, .scale = 1)
    expect_same(attr(scale(x), "scaled:scale"), x)
    expect_same(list(apply(x, 2, sd), apply(t(x), 1, sd)), x)
    expect_same(attr(scale(x, center = FALSE), "scaled:scale"), cbind(x, 0))
    expect_same(c(scale(x, center = FALSE)), x)
    expect_same(prcomp(x, scale. = TRUE)$sdev, x)
    for (use in c("complete", "pairwise")) {
      expect_same(cov(x[, c(2, 4)], x[, c(1, 5)], use = use), replace(x, 3, NA))
    }
    expect_same(cov(x)[1, 2], x)
    # These two values keep the covariance's two terms from cancelling.
    expect_same(cov(x)[1, 2], cbind(mostly_zero[, 1], replace(seq_len(rows), 2:3, c(rows, 0))))
  }
})
