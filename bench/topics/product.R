# Matrix multiplication. "m x n x k" is an m x n result with inner dimension k.

measure_square <- function(type, n, targets) {
  a <- make_random_matrix(n, n, type)
  b <- make_random_matrix(n, n, type)
  case <- paste(type, n)
  measure_case(case, a %*% b, targets)
  if ("base R" %in% names(targets)) {
    a <- as.matrix(a)
    b <- as.matrix(b)
    measure_peer(case, "base R", a %*% b)
  }
}

measure_ragged <- function(m, n, k) {
  a <- make_random_matrix(m, k)
  b <- make_random_matrix(k, n)
  a_t <- make_random_matrix(k, m)
  b_t <- make_random_matrix(n, k)
  case <- function(form) sprintf("%s, %d x %d x %d", form, m, n, k)
  measure_case(case("A %*% B"), a %*% b, c(cuBLAS = 0.8))
  measure_case(case("t(A) %*% B"), t(a_t) %*% b, c(cuBLAS = 0.8))
  measure_case(case("A %*% t(B)"), a %*% t(b_t), c(cuBLAS = 0.8))
  measure_case(case("t(A) %*% t(B)"), t(a_t) %*% t(b_t), c(cuBLAS = 0.8))
}

if (is_gpu()) {
  for (n in c(4096, 8192)) {
    measure_square("double", n, c(cuBLAS = 0.9, CLBlast = 5))
    measure_square("dcomplex", n, c(cuBLAS = 0.9, CLBlast = 5))
    measure_square("float", n, c(cuBLAS = 1.15))
  }
  measure_ragged(4097, 3001, 5003)
  measure_ragged(4097, 5003, 3001)

  x <- make_random_matrix(1e6, 256)
  v <- drop(make_random_matrix(256, 1))
  w <- drop(make_random_matrix(1e6, 1))
  measure_case("crossprod(X), 1e6 x 256", crossprod(x), c(cuBLAS = 1.3))
  measure_case("crossprod(X, w * X), 1e6 x 256", crossprod(x, w * x))
  measure_case("X %*% v, 1e6 x 256", x %*% v, c(copy = 0.8))
  measure_case("crossprod(X, v), 1e6 x 256", crossprod(x, w), c(copy = 0.8))
  measure_case("t(X), 1e6 x 256", t(x), c(copy = 0.8))

  x <- make_random_matrix(8192, 8192)
  v <- drop(make_random_matrix(8192, 1))
  measure_case("X %*% v, 8192 x 8192", x %*% v)
  measure_case("crossprod(X, v), 8192 x 8192", crossprod(x, v))
  measure_case("t(X), 8192 x 8192", t(x))
} else {
  measure_square("double", 2048, c(CLBlast = 2, "base R" = 0.5))
}
