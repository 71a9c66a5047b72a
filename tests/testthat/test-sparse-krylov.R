skip_without_sparse()

solvers <- list(gpuCG, gpuGMRES)

# A small sparse system runs in one work-group; a dense one and a function use the whole device.
make_operators <- function(host, type = "double") {
  a <- gpuSparse(host, type)
  list(a, vclMatrix(as.matrix(host), type = type), function(v) a %*% v)
}

test_that("each kind of operator yields the solution, in float and in double", {
  withr::local_seed(1)
  b <- round_to_float(stats::rnorm(203))
  for (k in 1:2) {
    host <- make_tridiagonal_matrix(
      203, drift = c(0, 0.5)[k], diagonal = sample(3:4, 203, replace = TRUE)
    )
    for (type in real_types) {
      fits <- lapply(make_operators(host, type), solvers[[k]], vclVector(b, type = type))
      for (fit in fits) {
        expect_solved(fit, host, b)
        expect_s4_class(fit$x, paste0(substr(type, 1, 1), "vclVector"))
        expect_identical(fit$iterations, fits[[1L]]$iterations)
      }
    }
    for (a in list(host, as.matrix(host), function(v) host %*% as.vector(v))) {
      expect_solved(solvers[[k]](a, b, tol = 1e-13), host, b, 1e-13)
    }
  }
  expect_named(fit, c("x", "iterations", "residual", "converged", "status"))
})

test_that("the iterates are those of the textbook methods", {
  withr::local_seed(2)
  host <- as.matrix(make_tridiagonal_matrix(40))
  b <- stats::rnorm(40)
  krylov <- qr.Q(qr(do.call(cbind, Reduce(function(v, k) host %*% v, 1:5, b, accumulate = TRUE))))
  expected <- list(
    krylov %*% solve(crossprod(krylov, host %*% krylov), crossprod(krylov, b)),
    krylov %*% qr.solve(host %*% krylov, b)
  )
  for (k in 1:2) {
    for (a in make_operators(host)) {
      fit <- expect_not_converged(
        solvers[[k]](a, b, maxit = 6), "iteration limit.* after 6 iterations"
      )
      expect_equal(fit$x[], drop(expected[[k]]), tolerance = 1e-10)
      expect_equal(fit$residual, compute_relative_residual(host, fit$x[], b))
      expect_false(fit$converged)
    }
  }
})

test_that("the basis of GMRES stays orthogonal enough to converge in n iterations", {
  withr::local_seed(10)
  host <- diag(10^seq(0, 8, length.out = 60))
  b <- stats::rnorm(60)
  for (a in make_operators(host)) {
    expect_solved(gpuGMRES(a, b, tol = 3e-9, maxit = 60, restart = 60), host, b, 3e-9)
  }
})

test_that("real-world systems have bitwise identical solutions at any polling interval", {
  withr::local_seed(3)
  knex <- load_matrix_dataset("KNex")
  x <- gpuSparse(knex$mm)
  fit <- gpuCG(function(v) crossprod(x, x %*% v), crossprod(x, knex$y), tol = 1e-12)
  expect_matrix(fit$x, cbind(as.vector(Matrix::qr.coef(Matrix::qr(knex$mm), knex$y))), 1e-7)

  for (name in c("USCounties", "wrld_1deg")) {
    weights <- load_matrix_dataset(name)
    host <- Matrix::Diagonal(nrow(weights)) - 0.9 * weights
    b <- stats::rnorm(nrow(host))
    a <- gpuSparse(host)
    for (solver in solvers) {
      fit <- solver(a, b)
      expect_solved(fit, host, b)
      expect_matrix(fit$x, as.vector(Matrix::solve(host, b)), 1e-6)
    }
  }
  # The host polls at every step for a function, and every few steps for a matrix.
  for (solver in solvers) {
    expect_identical(as_host(solver(function(v) a %*% v, b)), as_host(solver(a, b)))
  }
  b <- vclVector(b)
  expect_lt(measure_counter_delta("downloaded", fit <- gpuCG(a, b)), fit$iterations + 64)
  expect_lt(measure_counter_delta("launched", gpuCG(a, b)), 4 * (fit$iterations + 20))
})

test_that("x0, preconditioner and restart take effect", {
  withr::local_seed(4)
  scales <- Matrix::Diagonal(x = 10^stats::runif(150, -1, 1))
  host <- scales %*% make_tridiagonal_matrix(150) %*% scales
  b <- stats::rnorm(150)
  for (solver in solvers) {
    unpreconditioned <- suppressWarnings(solver(host, b))
    for (a in make_operators(host)) {
      fit <- solver(a, b, preconditioner = if (is.function(a)) Matrix::diag(host) else "jacobi")
      expect_solved(fit, host, b)
      expect_lt(fit$iterations, unpreconditioned$iterations / 4)
      restarted <- solver(a, b, x0 = fit$x)
      expect_identical(restarted$iterations, 0L)
      expect_identical(restarted$x[], fit$x[])
    }
  }
  host <- make_tridiagonal_matrix(150, drift = 0.7)
  for (a in make_operators(host)) {
    for (restart in c(1, 5, 1e6)) expect_solved(gpuGMRES(a, b, restart = restart), host, b)
  }
  swap <- rbind(c(0, 2), c(1, 0))
  expect_solved(gpuGMRES(gpuSparse(swap), c(1, 0), preconditioner = "jacobi"), swap, c(1, 0))
})

test_that("solutions are invariant under scaling of A and b", {
  withr::local_seed(5)
  host <- make_tridiagonal_matrix(30)
  b <- stats::rnorm(30)
  for (solver in solvers) {
    x <- solver(host, b)$x[]
    for (scale in 2^c(-700, 700)) {
      expect_equal(solver(host, b * scale)$x[] / scale, x)
      expect_equal(solver(host * scale, b)$x[] * scale, x)
    }
  }
})

test_that("a float matrix or preconditioner may be near overflow or underflow", {
  withr::local_seed(11)
  host <- make_tridiagonal_matrix(200, diagonal = 2 + 2^-6)
  b <- round_to_float(stats::rnorm(200))
  device_b <- vclVector(b, type = "float")
  for (solver in solvers) {
    for (scale in 2^c(-122, 124)) {
      scaled_b <- device_b * sqrt(scale)
      for (a in make_operators(host * scale, "float")) {
        expect_solved(solver(a, scaled_b, tol = 1e-5), host * scale, scaled_b[], 1e-5)
        fit <- solver(a, scaled_b, preconditioner = Matrix::diag(host) * scale)
        expect_solved(fit, host * scale, scaled_b[])
      }
      expect_solved(solver(host, device_b, preconditioner = rep(scale, 200)), host, b)
    }
    systems <- list(host * 2^-122, host, host * 2^124)
    scaled_b <- vclMatrix(outer(b, 2^c(-61, 0, 62)), type = "float")
    expect_solved(solver(systems, scaled_b, preconditioner = "jacobi"), systems, scaled_b[])
  }
})

test_that("a solution beyond the range of its type has not converged", {
  host <- make_tridiagonal_matrix(20, diagonal = 3)
  for (solver in solvers) {
    for (type in real_types) {
      large <- if (is_single(type)) 2^100 else 2^800
      b <- vclVector(1, 20, type = type)
      for (a in make_operators(host / large, type)) {
        expect_not_converged(solver(a, b * large), "not finite")
      }
      for (a in make_operators(host * large, type)) {
        expect_identical(expect_not_converged(solver(a, b / large), "stagnated")$residual, 1)
      }
    }
  }
  empty_column <- gpuSparse(
    Matrix::sparseMatrix(1:2, c(1, 1), x = c(1, 1024) / 2^30, dims = c(2, 2))
  )
  expect_not_converged(gpuGMRES(empty_column, c(1, 1024) * 2^990), "not finite")
})

test_that("the GMRES residual never exceeds that of an earlier restart", {
  withr::local_seed(12)
  for (trial in 1:12) {
    host <- tcrossprod(matrix(stats::rnorm(24 * 4), 24))
    b <- vclVector(stats::rnorm(24), type = "float")
    for (a in make_operators(host, "float")[1:2]) {
      solve_with_limit <- function(n, x0 = NULL) suppressWarnings(gpuGMRES(a, b, x0, maxit = n))
      fits <- lapply(24 * 0:4, solve_with_limit)
      residuals <- vapply(fits, `[[`, 0, "residual")
      expect_identical(residuals, cummin(residuals))
      expect_identical(solve_with_limit(0, fits[[5L]]$x)$residual, residuals[5L])
    }
  }
})

test_that("each termination condition has its status", {
  withr::local_seed(6)
  host <- make_tridiagonal_matrix(20)
  b <- stats::rnorm(20)
  expect_status <- function(code, expected) {
    expect_identical(expect_not_converged(code, expected)$status, expected)
  }
  for (solver in solvers) {
    for (a in make_operators(host)) {
      expect_identical(as_host(solver(a, numeric(20), x0 = b)), list(
        x = numeric(20), iterations = 0L, residual = 0, converged = TRUE, status = "converged"
      ))
      expect_status(solver(a, b, tol = 0, maxit = 1e4), "stagnated")
      expect_status(solver(a, b, maxit = 0), "iteration limit")
      expect_status(solver(a, replace(b, 3, NA)), "not finite")
      expect_status(solver(a, b, x0 = rep(Inf, 20)), "not finite")
    }
    for (a in make_operators(replace(as.matrix(host), 2, NaN))) {
      expect_status(solver(a, b), "not finite")
    }
    for (a in make_operators(diag(20))) expect_identical(solver(a, b)$iterations, 1L)
    expect_length(solver(matrix(0, 0, 0), numeric())$x, 0L)
  }
  indefinite <- host - Matrix::Diagonal(20, 3)
  for (a in make_operators(indefinite)) {
    fit <- expect_not_converged(gpuCG(a, b), "not positive definite")
    expect_equal(fit$residual, compute_relative_residual(indefinite, fit$x[], b))
    expect_solved(gpuGMRES(a, b), indefinite, b)
  }
  for (a in make_operators(diag(c(1, 2, 0)))) {
    fit <- expect_not_converged(gpuGMRES(a, c(1, 1, 1)), "breakdown")
    expect_equal(fit$residual, sqrt(1 / 3))
  }
  for (a in make_operators(diag(4)[, c(2:4, 1)])) {
    expect_status(gpuGMRES(a, c(1, 0, 0, 0), restart = 2), "stagnated")
  }
})

test_that("a list of systems is solved independently in one launch", {
  withr::local_seed(7)
  general <- lapply(1:37, function(k) {
    make_tridiagonal_matrix(45, diagonal = 2 + k * stats::runif(45) / 4)
  })
  b <- make_random_values("double", 45, 37)
  representations <- list(
    general, lapply(general, Matrix::forceSymmetric, "L"), lapply(general, as, "TsparseMatrix"),
    lapply(general, gpuSparse), replace(general, 2, list(Matrix::forceSymmetric(general[[2L]]))),
    replace(general, 1, list(gpuSparse(general[[1L]])))
  )
  for (solver in solvers) {
    fit <- solver(general, b)
    expect_solved(fit, general, b)
    expect_gt(max(fit$iterations), min(fit$iterations) + 5L)
    expect_identical(fit$x[][, 9L], solver(general[[9L]], b[, 9L])$x[])
    for (systems in representations) expect_identical(as_host(solver(systems, b)), as_host(fit))
    expect_identical(as_host(solver(general, asplit(b, 2L)[1:37])), as_host(fit))
    expect_identical(solver(general, b, x0 = fit$x)$iterations, integer(37))
    expect_solved(solver(general, b[, 1L], preconditioner = "jacobi"), general, b[, 1L])
    expect_solved(solver(general[[1L]], b), general[[1L]], b)
    expect_solved(solver(general, vclMatrix(b, type = "float")), general, b)
    launches <- measure_counter_delta("launched", solver(general[1:3], b[, 1:3]))
    expect_identical(measure_counter_delta("launched", solver(general, b)), launches)
  }
  nonsymmetric <- lapply(c(a = 0.1, b = 0.8), make_tridiagonal_matrix, order = 45)
  fit <- gpuGMRES(nonsymmetric, list(vclVector(b[, 1L]), b[, 2L]))
  expect_solved(fit, nonsymmetric, b[, 1:2])
  expect_identical(list(colnames(fit$x), names(fit$status)), list(c("a", "b"), c("a", "b")))
})

test_that("a failed system is reported by index and does not affect the others", {
  withr::local_seed(8)
  systems <- replicate(7, make_tridiagonal_matrix(33))
  b <- make_random_values("double", 33, 7)
  for (k in 1:2) {
    expected <- solvers[[k]](systems, b)$x[]
    failing <- systems
    failing[[2L]]@x[] <- 0
    failing[[5L]]@x[4L] <- NA
    singular <- c("indefinite", "breakdown")[k]
    fit <- expect_not_converged(
      solvers[[k]](failing, b), paste0("2 of 7 systems: 2 \\(", singular, "\\), 5 \\(not finite\\)")
    )
    expect_identical(which(!fit$converged), c(2L, 5L))
    expect_identical(fit$x[][, -c(2L, 5L)], expected[, -c(2L, 5L)])
  }
})

test_that("lists that exceed local memory, one launch or the scratch budget are solved", {
  withr::local_seed(9)
  for (order in c(129, 1025, 30001)) {
    systems <- replicate(2, make_tridiagonal_matrix(order))
    b <- make_random_values("double", order, 2)
    for (solver in solvers) expect_solved(solver(systems, b), systems, b)
  }
  slow <- list(make_tridiagonal_matrix(100, diagonal = 2.001), make_tridiagonal_matrix(100))
  fit <- gpuGMRES(slow, rep(1, 100), restart = 1, maxit = 1e5, tol = 1e-5)
  expect_solved(fit, slow, rep(1, 100), 1e-5)
  expect_gt(fit$iterations[1L], 5000L)

  systems <- replicate(50, make_tridiagonal_matrix(100))
  expected <- as_host(gpuGMRES(systems, 1:100))
  gpuRelease()
  withr::local_options(gpuR.memory.limit = 2^21)
  expect_identical(as_host(gpuGMRES(systems, 1:100)), expected)
})

test_that("invalid arguments raise classed errors that name them", {
  host <- make_tridiagonal_matrix(4, diagonal = 3)
  expect_classed_error <- function(code, pattern, error_code) {
    expect_error(code, pattern, class = paste0("gpuR_", error_code, "_error"))
  }
  expect_classed_error(gpuCG(host[, 1:3], 1:4), "4 x 3", "shape")
  expect_classed_error(gpuCG(host, 1:3), "'b' has size 3", "shape")
  expect_classed_error(gpuCG(host, 1:4, x0 = 1), "'x0'", "shape")
  expect_classed_error(gpuCG(list(host, host), matrix(1, 4, 3)), "4 x 2", "shape")
  expect_classed_error(gpuCG(list(host, host), list(1:4, 1:3)), "b\\[\\[2\\]\\]", "shape")
  expect_classed_error(gpuCG(list(), 1), "empty", "shape")
  expect_classed_error(gpuCG(function(v) v[1:2], 1:4), "returned 2 values", "shape")
  expect_classed_error(gpuCG(host, 1:4 * 1i), "'b'", "type")
  expect_classed_error(gpuCG("A", 1:4), "'A'", "type")
  expect_classed_error(gpuCG(function(v) NULL, 1:4), "A\\(v\\)", "type")
  expect_classed_error(gpuCG(host, 1:4, tol = NA), "'tol'", "argument")
  expect_classed_error(gpuCG(host, 1:4, maxit = -1), "'maxit'", "argument")
  expect_classed_error(gpuGMRES(host, 1:4, restart = 0), "'restart'", "argument")
  expect_classed_error(gpuCG(host, 1:4, preconditioner = "ilu"), "'preconditioner'", "argument")
  expect_classed_error(gpuCG(identity, 1:4, preconditioner = "jacobi"), "diagonal", "argument")
  for (other in list(host[c(1, 3, 2, 4), ], Matrix::tril(host), make_tridiagonal_matrix(5))) {
    expect_classed_error(gpuCG(list(host, host, other), 1:4), "A\\[\\[3\\]\\]", "shape")
    on_device <- lapply(list(host, other), gpuSparse)
    expect_classed_error(gpuCG(on_device, 1:4), "A\\[\\[2\\]\\]", "shape")
  }
  expect_classed_error(gpuCG(list(host, "a"), 1:4), "A\\[\\[2\\]\\]", "type")
  expect_error(gpuCG(function(v) stop("user error"), 1:4), "user error")
})

test_that("an operator function may keep its argument and run a nested solve", {
  host <- make_tridiagonal_matrix(10, diagonal = 4)
  arguments <- list()
  inverse <- function(v) {
    arguments[[length(arguments) + 1L]] <<- v
    gpuCG(function(w) host %*% as.vector(w), v, tol = 1e-14)$x
  }
  fit <- gpuCG(inverse, rep(1, 10), x0 = 1:10)
  expect_matrix(fit$x, Matrix::rowSums(host), 1e-7)
  expect_equal(arguments[[1L]][] / arguments[[1L]][1L], 1:10)
})

test_that("a long iteration can be interrupted, in a user's operator too", {
  slow_operator <- function(v) {
    setTimeLimit(elapsed = 0.01)
    on.exit(setTimeLimit())
    for (i in 1:1e8) NULL
    v
  }
  expect_error(gpuCG(slow_operator, 1:3), "time limit")
  a <- gpuSparse(make_tridiagonal_matrix(2000, diagonal = 2))
  for (operator in list(a, gpuSparse(make_tridiagonal_matrix(1e5, diagonal = 2)))) {
    b <- vclVector(1, nrow(operator))
    expect_not_converged(gpuGMRES(operator, b, maxit = 1), "iteration limit")
    expect_error(local({
      setTimeLimit(elapsed = 0.2, transient = TRUE)
      withr::defer(setTimeLimit())
      gpuGMRES(operator, b, restart = 2, maxit = 1e9)
    }), "time limit")
  }
  expect_true(gpuCG(a, rep(1, 2000))$converged)
})
