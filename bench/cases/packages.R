# Calls of stats and of other packages, for the topic `offload`.

# Normal values on the host. Recycling a sequence of prime length is much faster than drawing each
# value, and keeps the columns uncorrelated.
draw_host_matrix <- function(rows, cols) {
  `dim<-`(rep_len(rnorm(min(rows * cols, 1000003)), rows * cols), c(rows, cols))
}

# The same, plus `rank` common factors.
draw_factor_matrix <- function(rows, cols, rank) {
  draw_host_matrix(rows, cols) + draw_host_matrix(rows, rank) %*% draw_host_matrix(rank, cols) / 2
}

# A positive definite matrix.
make_covariance <- function(n) stats::toeplitz(0.9^pmin(seq_len(n) - 1, 500))

# `shape` holds the `n` and `p` at which base R takes about 10 s on 16 cores. `inputs` is an
# expression of those, and returns the variables of `code`. `summary` is an expression of `result`,
# and returns numbers that do not depend on the signs of eigenvectors.
define_call <- function(package, shape, inputs, code, summary = result) {
  list(
    package = package, shape = shape, inputs = substitute(inputs), code = substitute(code),
    summary = substitute(summary)
  )
}

package_calls <- list(
  lm = define_call(
    "stats", c(20000, 1000), list(x = draw_host_matrix(n, p), y = rnorm(n)),
    lm(y ~ x), list(coef(result), residuals(result))
  ),
  glm = define_call(
    "stats", c(50000, 300), list(x = draw_host_matrix(n, p), y = rbinom(n, 1, 0.4)),
    glm(y ~ x, binomial), list(coef(result), result$aic, result$iter)
  ),
  prcomp = define_call(
    "stats", c(20000, 2500), list(x = draw_factor_matrix(n, p, 5)),
    prcomp(x, scale. = TRUE), list(result$sdev, abs(result$x[, 1:2]))
  ),
  princomp = define_call(
    "stats", c(24000, 3000), list(x = draw_factor_matrix(n, p, 5)),
    princomp(x), list(result$sdev, abs(result$scores[, 1:2]))
  ),
  cancor = define_call(
    "stats", c(20000, 500), list(x = draw_host_matrix(n, p), y = draw_host_matrix(n, p)),
    cancor(x, y), list(result$cor, abs(result$xcoef[, 1]))
  ),
  factanal = define_call(
    "stats", c(10000, 1400), list(x = draw_factor_matrix(n, p, 5), count = min(5, p %/% 4)),
    factanal(x, count), result$uniquenesses
  ),
  cmdscale = define_call(
    "stats", c(6000, 10), list(d = stats::dist(draw_host_matrix(n, p))),
    cmdscale(d), abs(result)
  ),
  lda = define_call(
    "MASS", c(24000, 500), list(x = draw_host_matrix(n, p), group = gl(3, 1, n)),
    MASS::lda(x, group), list(result$svd, abs(result$scaling))
  ),
  ginv = define_call(
    "MASS", c(7000, 3500), list(x = draw_host_matrix(n, p)), MASS::ginv(x)
  ),
  dmvnorm = define_call(
    "mvtnorm", c(20000, 7000), list(x = draw_host_matrix(n, p), sigma = make_covariance(p)),
    mvtnorm::dmvnorm(x, sigma = sigma, log = TRUE)
  ),
  A.mat = define_call(
    "rrBLUP", c(5000, 16000), list(x = sign(round(draw_host_matrix(n, p)))), rrBLUP::A.mat(x)
  ),
  mixed.solve = define_call(
    "rrBLUP", c(4000, 4000),
    list(k = make_covariance(n), y = c(stats::filter(rnorm(n), 0.9, "recursive")) + rnorm(n)),
    rrBLUP::mixed.solve(y, K = k)
  ),
  cov.shrink = define_call(
    "corpcor", c(6600, 3300), list(x = draw_factor_matrix(n, p, 5)),
    corpcor::cov.shrink(x, verbose = FALSE), unclass(result)
  ),
  lmFit = define_call(
    "limma", c(24000, 1700),
    list(x = draw_host_matrix(n, p), design = cbind(1, draw_host_matrix(p, ceiling(p / 10)))),
    limma::lmFit(x, design), list(result$coefficients, result$sigma)
  ),
  kernelMatrix = define_call(
    "kernlab", c(17000, 500), list(x = draw_host_matrix(n, p)),
    kernlab::kernelMatrix(kernlab::rbfdot(1 / ncol(x)), x), result@.Data
  ),
  irlba = define_call(
    "irlba", c(30000, 6000), list(x = draw_host_matrix(n, p), count = min(20, p %/% 4)),
    irlba::irlba(x, count), result$d
  )
)

# The variables of a call, for `n` and `p` in `shape`. They are the same in every process.
make_call_inputs <- function(call, shape) {
  set.seed(1)
  eval(call$inputs, list(n = shape[1], p = shape[2]))
}
