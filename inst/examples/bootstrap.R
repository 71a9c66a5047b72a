# Bootstrap confidence limits for all the correlations of a data set, on Fisher's z scale.
library(gpuR)

bootstrap_correlations <- function(x, replicates, level = 0.95) {
  estimate <- cor(x)
  z <- atanh(estimate)
  total <- squares <- 0
  for (replicate in seq_len(replicates)) {
    deviation <- atanh(cor(x[sample(nrow(x), replace = TRUE), ])) - z
    total <- total + deviation
    squares <- squares + deviation^2
  }
  bias <- total / replicates
  margin <- qnorm((1 + level) / 2) * sqrt(squares / replicates - bias^2)
  lower <- tanh(z - bias - margin)
  upper <- tanh(z - bias + margin)
  diag(lower) <- diag(upper) <- 1
  list(estimate = estimate, lower = lower, upper = upper)
}

provinces <- as.matrix(swiss)
provinces <- vclMatrix(provinces) # without this line, all runs in base R

set.seed(1)
result <- bootstrap_correlations(provinces, replicates = 200)
print(round(cbind(lower = result$lower[, "Fertility"], upper = result$upper[, "Fertility"]), 2))
