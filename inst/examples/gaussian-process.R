# A Gaussian process with a squared-exponential kernel, fitted by maximum likelihood.
library(gpuR)

gaussian_process <- function(x, y, max_steps = 500) {
  y <- (y - mean(y)) / sd(y)
  norms <- rowSums(x^2)
  squared_distance <- outer(norms, norms, "+") - 2 * tcrossprod(x)

  minus_log_likelihood <- function(log_parameters) {
    theta <- exp(log_parameters)
    covariance <- theta[["signal"]] * exp(-squared_distance / (2 * theta[["range"]]^2))
    diag(covariance) <- diag(covariance) + theta[["noise"]]
    root <- chol(covariance)
    z <- backsolve(root, y, transpose = TRUE)
    sum(z^2) / 2 + sum(log(diag(root))) + length(y) * log(2 * pi) / 2
  }

  start <- log(c(signal = 1, range = sqrt(mean(squared_distance)) / 4, noise = 0.1))
  best <- optim(start, minus_log_likelihood, control = list(maxit = max_steps))
  list(parameters = exp(best$par), log_likelihood = -best$value)
}

set.seed(1)
survey <- cbind(north = c(row(volcano)), east = c(col(volcano)), height = c(volcano))
survey <- survey[sample(nrow(survey), 150), ]
survey <- vclMatrix(survey) # without this line, all runs in base R

result <- gaussian_process(survey[, c("north", "east")], survey[, "height"])
print(result)
