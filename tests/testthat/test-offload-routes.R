# The routed functions under with_gpu(). Plain evaluation is the oracle.
withr::local_seed(1)

x <- matrix(rnorm(1200), 120, dimnames = list(NULL, letters[1:10]))
values <- list(x = x, s = crossprod(x), y = rnorm(120), v = rnorm(1200), frame = as.data.frame(x))

# The function that each route stands in for, unless its package is not installed.
originals <- Filter(Negate(is.null), eapply(routes, all.names = TRUE, function(route) {
  package <- route$packages[1L]
  if (is.null(package)) {
    get_standard_function(route$name) %||% stop("no function ", route$name)
  } else if (requireNamespace(package, quietly = TRUE)) {
    getExportedValue(package, route$name)
  }
}))

test_that("every route names a function of R, with the parameters that the route reads", {
  for (route in mget(names(originals), routes)) {
    original <- originals[[route$name]]
    expect_true(is.function(get_router(route$name, original)), label = route$name)
    expect_true(exists(route$device, asNamespace("gpuR"), mode = "function"), label = route$name)
  }
})

test_that("no router is large enough for R's JIT compiler to attempt it", {
  count_nodes <- function(expr) {
    1 + if (is.call(expr)) sum(vapply(as.list(expr)[-1L], count_nodes, 0)) else 0
  }
  for (name in names(originals)) {
    original <- originals[[name]]
    if (!is.primitive(original)) expect_lt(count_nodes(body(get_router(name, original))), 50)
  }
})

test_that("products and factorisations run on the device", {
  expect_same_evaluation(values = values, launches = TRUE, expression(
    x %*% s, crossprod(x), crossprod(x, y), tcrossprod(y = s, x = x), solve(s), solve(s, s[, 1]),
    chol2inv(chol(s)), backsolve(chol(s), s, transpose = TRUE), det(s), determinant(s),
    qr.coef(qr(x), y), qr.resid(qr(x), y), solve(qr(s), s), sum(outer(y, y, "-")^2),
    cor(x), cov(frame), var(x, y), dist(x), as.matrix(dist(frame)), scale(frame)
  ))
})

test_that("array idioms run on the device", {
  expect_same_evaluation(values = values, launches = TRUE, expression(
    exp(-x) * 2 + y, x[x > 0], t(x)[-1, 3:5], colMeans(x), sweep(x, 2, 1:10, "/"), apply(x, 2, sd),
    cbind(one = 1, y, x), rbind(x, last = 0), ifelse(x > 0, x, 0), sum(v), s + diag(2, 10),
    s[upper.tri(s, diag = TRUE)], sum(row(x) * col(x)),
    x - rep(s[1, ], each = 120), x - matrix(s[1, ], 120, 10, byrow = TRUE),
    {
      z <- x * 2
      backup <- z
      z[, "b"] <- y
      z[z < 0] <- 0
      diag(z) <- 1
      list(z, backup)
    }
  ))
})

test_that("warnings and errors have base R's messages and calls", {
  expect_same_evaluation(values = values, expression(
    x %*% x, s %*% 1:3, sqrt(x), x + 1:7, x[121, 1], 1:3 + 1:2, factor(1) + 1, log("a"),
    chol(-s), solve(matrix(0, 3, 3)), cor(cbind(x, 1)), dist(x, "sqEuclidean"), diag(-1),
    matrix(1:7, 3, 3), matrix(.Machine$integer.max, 2, 2) * 2L,
    (x * 2)[quote(k)], tryCatch(sqrt(x), warning = function(w) "caught"),
    {
      x[121, 1] <- 0
    },
    {
      y[1:2] <- 1:3
    }
  ))
})

test_that("an error in an argument names the routed call", {
  skip_without_double()
  calls <- expression(
    solve(stop("failure")), scale(x, stop("failure")), x + stop("failure"), x[stop("failure"), ],
    rep(x, stop("failure"))
  )
  for (code in calls) {
    error <- tryCatch(eval(bquote(with_gpu(.(code), min_size = 0))), error = identity)
    expect_identical(conditionMessage(error), "failure")
    expect_identical(conditionCall(error), code)
  }
})

test_that("arguments are evaluated once, in R's order, and only if R evaluates them", {
  expect_same_evaluation(values = values, expression(
    cor(rnorm(2000), runif(2000)), cov(rnorm(2000), runif(2000)), var(rnorm(2000), runif(2000)),
    crossprod(rnorm(2000), runif(2000)), solve(matrix(rnorm(9), 3), runif(3)),
    matrix(rnorm(4), 2) %*% runif(2), sqrt(matrix(rnorm(4), 2)),
    ifelse(x > -100, 1, stop("not selected")), max.col(x * 0)
  ))
})

test_that("a missing argument is missing to the routed function too", {
  expect_same_evaluation(values = values, expression(
    (function(i, j) list(x[i, j], list(s)[[1]][i, j, drop = FALSE], as.table(s)[i, j]))(1:2),
    (function(digits) list(round(x, digits), log(abs(x), digits), rep(s, digits)))(),
    rep(s, , 5), do.call(mean, list(x, substitute())),
    (function(j) {
      z <- x * 2
      z[1, j] <- 0
      z
    })()
  ))
})

test_that("a class keeps its methods, which see their arguments as written", {
  expect_same_evaluation(values = values, expression(
    frame * x, frame[1:2, ], as.Date("2020-01-01") + x[1:2], ts(x[, 1:2]) + ts(x[, 3:4]),
    {
      `[.lazy` <- function(x, i) list(substitute(i), ls(parent.frame()))
      Ops.lazy <- function(e1, e2) c(.Generic, deparse(substitute(e2)))
      object <- structure(x, class = "lazy")
      list(object[no + value], object * (x + 1))
    }
  ))
})

test_that("results stay on the device, and inputs are uploaded once", {
  s <- values$s
  before <- gpuStats()
  total <- with_gpu(min_size = 0, {
    k <- tcrossprod(x) + diag(0.5, 120)
    for (i in 1:3) k <- k + x %*% s %*% t(x)
    sum(k)
  })
  after <- gpuStats()
  expect_equal(total, sum(tcrossprod(x)) + 60 + 3 * sum(x %*% s %*% t(x)))
  expect_lt(after$uploaded - before$uploaded, 2 * 8 * length(x))
  expect_lt(after$downloaded - before$downloaded, 100)
})

test_that("double stays double under a float default", {
  withr::local_options(gpuR.default.type = "float", gpuR.download = "error")
  expect_same_evaluation(values = values, launches = TRUE, expression(crossprod(x), s + diag(10)))
  expect_identical(getOption("gpuR.default.type"), "float")
})

test_that("small work stays on the host", {
  small_work <- expression(crossprod(x), solve(s), exp(v))
  expect_same_evaluation(small_work, launches = FALSE, min_size = NULL, values = values)
  expect_same_evaluation(small_work, launches = FALSE, min_size = 1201, values = values)
  expect_same_evaluation(small_work[1L], launches = TRUE, min_size = 1200, values = values)
})

test_that("the cost model weighs work against transfers", {
  gpu <- list(compute_units = 100, clock_mhz = 1500)
  is_faster <- function(name, residency, ...) {
    # Only the shapes matter.
    operands <- lapply(list(...), function(shape) `dim<-`(seq_len(prod(shape)), shape))
    work <- routes[[name]]$measure(operands, operands)
    estimate_saving(work, operands, rep(residency, length(operands)), gpu) > 0
  }
  expect_true(is_faster("%*%", 0L, c(1000, 1000), c(1000, 1000)))
  expect_false(is_faster("%*%", 0L, c(50, 50), c(50, 50)))
  expect_true(is_faster("eigen", 0L, c(1000, 1000)))
  expect_false(is_faster("eigen", 0L, c(100, 100)))
  expect_false(is_faster("anyNA", 0L, c(1000, 1000)))
  expect_true(is_faster("anyNA", 2L, c(1000, 1000)))
  cpu <- list(has_double = TRUE, type = "cpu")
  expect_match(find_device_obstacle(cpu, NULL), "host's processor")
  expect_identical(find_device_obstacle(cpu, 0), NA_character_)
})
