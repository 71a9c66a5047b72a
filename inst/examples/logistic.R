# Logistic regression by iteratively reweighted least squares.
library(gpuR)

logistic_irls <- function(x, y, tolerance = 1e-8, max_steps = 25) {
  beta <- numeric(ncol(x))
  for (steps in seq_len(max_steps)) {
    p <- plogis(drop(x %*% beta))
    information <- crossprod(sqrt(p * (1 - p)) * x)
    change <- drop(solve(information, crossprod(x, y - p)))
    beta <- beta + change
    if (max(abs(change)) < tolerance) break
  }
  eta <- drop(x %*% beta)
  list(
    coefficients = beta, errors = sqrt(diag(solve(information))), steps = steps,
    deviance = 2 * sum(log1p(exp(eta)) - y * eta)
  )
}

women <- as.matrix(infert[c("case", "age", "parity", "induced", "spontaneous")])
women <- vclMatrix(women) # without this line, all runs in base R

result <- logistic_irls(cbind(intercept = 1, women[, -1]), women[, "case"])
print(cbind(estimate = result$coefficients, error = result$errors))
