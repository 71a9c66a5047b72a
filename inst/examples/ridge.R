# Ridge regression, with its penalty chosen by cross-validation.
library(gpuR)

# A column of coefficients for each penalty, all from one eigendecomposition.
ridge_path <- function(x, y, lambda) {
  e <- eigen(crossprod(x), symmetric = TRUE)
  rotated <- drop(crossprod(e$vectors, crossprod(x, y)))
  e$vectors %*% (rotated / outer(e$values, lambda, "+"))
}

ridge_cv <- function(x, y, lambda, fold) {
  x <- scale(x)
  y <- y - mean(y)
  error <- 0
  for (k in seq_len(max(fold))) {
    held_out <- fold == k
    beta <- ridge_path(x[!held_out, ], y[!held_out], lambda)
    error <- error + colSums((y[held_out] - x[held_out, ] %*% beta)^2) / nrow(x)
  }
  best <- lambda[which.min(error)]
  list(error = error, lambda = best, coefficients = drop(ridge_path(x, y, best)))
}

set.seed(1)
cars <- cbind(as.matrix(mtcars), fold = sample(rep_len(1:8, nrow(mtcars))))
cars <- vclMatrix(cars) # without this line, all runs in base R

lambda <- 10^seq(-2, 2, by = 0.25)
result <- ridge_cv(cars[, 2:11], cars[, "mpg"], lambda, cars[, "fold"])
print(result[c("lambda", "coefficients")])
