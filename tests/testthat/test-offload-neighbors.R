skip_if_not_installed("FNN")

values <- withr::with_seed(1, {
  list(x = matrix(rnorm(900), 300, dimnames = list(1:300, NULL)), y = matrix(rnorm(60), 20))
})

test_that("FNN's Euclidean searches run on the device", {
  expect_same_evaluation(values = values, launches = TRUE, expression(
    FNN::get.knn(x), FNN::get.knn(x, 1, "brute"), FNN::get.knn(as.data.frame(x), k = 3),
    FNN::get.knn(x[, 1], 2), FNN::get.knnx(x, y), FNN::get.knnx(x, y, 300, algorithm = "kd"),
    FNN::get.knnx(y, x, 2), FNN::knn.dist(x, 2)
  ))
})

test_that("other searches, warnings and errors are FNN's", {
  expect_same_evaluation(values = values, expression(
    FNN::get.knn(x, 2, "CR"), FNN::get.knn(x > 0, 2), FNN::get.knn(rbind(x, NA)),
    FNN::get.knnx(x, y[, 1:2]), FNN::get.knnx(x, NULL), FNN::get.knn(x, 2, "none"),
    FNN::get.knn(x, 2.5), FNN::get.knn(x, 2, "cover_tree")
  ))
})
