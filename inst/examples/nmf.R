# Non-negative matrix factorisation, x = w h, by Lee and Seung's multiplicative updates.
library(gpuR)

factorise <- function(x, w, h, steps) {
  tiny <- 1e-12
  for (step in seq_len(steps)) {
    h <- h * crossprod(w, x) / (crossprod(w) %*% h + tiny)
    w <- w * tcrossprod(x, h) / (w %*% tcrossprod(h) + tiny)
  }
  list(w = w, h = h, error = sqrt(sum((x - w %*% h)^2) / sum(x^2)))
}

heights <- volcano
heights <- vclMatrix(heights) # without this line, all runs in base R

set.seed(1)
w <- matrix(runif(nrow(heights) * 5), ncol = 5)
h <- matrix(runif(5 * ncol(heights)), nrow = 5)
result <- factorise(heights, w, h, steps = 200)
print(result$error)
