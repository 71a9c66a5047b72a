# k-means clustering by Lloyd's algorithm.
library(gpuR)

k_means <- function(x, centres, max_steps = 100) {
  cluster <- integer(nrow(x))
  for (steps in seq_len(max_steps)) {
    # The nearest centre c is the one with the largest x'c - c'c / 2.
    closeness <- sweep(tcrossprod(x, centres), 2, rowSums(centres^2) / 2)
    nearest <- max.col(closeness, ties.method = "first")
    if (identical(nearest, cluster)) break
    cluster <- nearest
    totals <- rowsum(x, cluster)
    size <- tabulate(cluster, nrow(centres))
    centres[size > 0, ] <- totals / size[size > 0]
  }
  list(cluster = cluster, centres = centres, within = sum((x - centres[cluster, ])^2))
}

earthquakes <- as.matrix(quakes)
earthquakes <- vclMatrix(earthquakes) # without this line, all runs in base R

set.seed(1)
x <- scale(earthquakes)
result <- k_means(x, centres = x[sample(nrow(x), 4), ])
print(table(result$cluster))
print(result$within)
