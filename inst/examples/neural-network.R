# A classifier with one hidden layer, trained by gradient descent on the cross-entropy.
library(gpuR)

new_network <- function(inputs, hidden, classes) {
  weights <- function(from, to) matrix(rnorm(from * to, sd = sqrt(1 / from)), from, to)
  list(
    w1 = weights(inputs, hidden), b1 = numeric(hidden),
    w2 = weights(hidden, classes), b2 = numeric(classes)
  )
}

forward <- function(net, x) {
  hidden <- tanh(sweep(x %*% net$w1, 2, net$b1, "+"))
  odds <- exp(sweep(hidden %*% net$w2, 2, net$b2, "+"))
  list(hidden = hidden, probability = odds / rowSums(odds))
}

train <- function(net, x, class, epochs, rate = 0.5) {
  target <- outer(class, seq_along(net$b2), "==")
  for (epoch in seq_len(epochs)) {
    layers <- forward(net, x)
    output_error <- (layers$probability - target) / nrow(x)
    hidden_error <- tcrossprod(output_error, net$w2) * (1 - layers$hidden^2)
    net$w2 <- net$w2 - rate * crossprod(layers$hidden, output_error)
    net$b2 <- net$b2 - rate * colSums(output_error)
    net$w1 <- net$w1 - rate * crossprod(x, hidden_error)
    net$b1 <- net$b1 - rate * colSums(hidden_error)
  }
  probability <- forward(net, x)$probability
  list(
    net = net, loss = -sum(target * log(probability)) / nrow(x),
    accuracy = mean(max.col(probability, ties.method = "first") == class)
  )
}

flowers <- data.matrix(iris)
flowers <- vclMatrix(flowers) # without this line, all runs in base R

set.seed(1)
net <- new_network(inputs = 4, hidden = 8, classes = 3)
result <- train(net, scale(flowers[, 1:4]), flowers[, "Species"], epochs = 200)
print(result[c("loss", "accuracy")])
