# Principal components, and how far each observation lies from the space of the first few.
library(gpuR)

principal_components <- function(x, count) {
  pca <- prcomp(x, scale. = TRUE, rank. = count)
  left_out <- scale(x, pca$center, pca$scale) - tcrossprod(pca$x, pca$rotation)
  list(
    explained = cumsum(pca$sdev^2) / sum(pca$sdev^2), loadings = pca$rotation, scores = pca$x,
    departure = sqrt(rowSums(left_out^2))
  )
}

states <- state.x77
states <- vclMatrix(states) # without this line, all runs in base R

result <- principal_components(states, count = 3)
print(result$explained)
print(head(sort(result$departure, decreasing = TRUE)))
