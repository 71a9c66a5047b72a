# Genomic prediction: VanRaden's relationship matrix, and the mixed model y = mean + value + error.
library(gpuR)

# `genotypes` counts an allele, with a row for each animal and a column for each marker.
relationships <- function(genotypes) {
  frequency <- colMeans(genotypes) / 2
  centred <- sweep(genotypes, 2, 2 * frequency)
  tcrossprod(centred) / (2 * sum(frequency * (1 - frequency)))
}

breeding_values <- function(genotypes, y, heritability) {
  g <- relationships(genotypes)
  v <- g
  diag(v) <- diag(v) + (1 - heritability) / heritability
  root <- chol(v)
  solved <- backsolve(root, backsolve(root, cbind(1, y), transpose = TRUE))
  mu <- sum(solved[, 2]) / sum(solved[, 1])
  list(mean = mu, values = drop(g %*% (solved[, 2] - mu * solved[, 1])), inbreeding = diag(g) - 1)
}

# R ships no genotypes, so these are simulated.
set.seed(1)
genotypes <- sapply(runif(600, 0.05, 0.95), function(frequency) rbinom(200, 2, frequency))
true_values <- drop(scale(genotypes %*% rnorm(600)))
y <- 10 + true_values + rnorm(200)
genotypes <- vclMatrix(genotypes) # without this line, all runs in base R

result <- breeding_values(genotypes, y, heritability = 0.5)
print(c(mean = result$mean, accuracy = cor(result$values, true_values)))
