# Subscripts and shapes. "copy" is a plain copy of the whole matrix.
n <- if (is_gpu()) 8192 else 2048
x <- make_random_matrix(n, n)
shuffled <- sample(n)

measure_case("x[-1, ]", x[-1, ])
measure_case("x[, 2:n]", x[, 2:n])
measure_case("x[-7, ]", x[-7, ])
measure_case("x[, shuffled]", x[, shuffled])
measure_case("x[shuffled, ]", x[shuffled, ])
measure_case("x[x > 0]", x[x > 0])
measure_case("x[x > 0] <- 0", `[<-`(x, x > 0, value = 0))
measure_case("x[, 5]", x[, 5])
measure_case("cbind(1, x)", cbind(1, x))
measure_case("rbind(1, x)", rbind(1, x))
measure_case("diff(x)", diff(x))
measure_case("x[upper.tri(x)] <- 0", `[<-`(x, upper.tri(x), value = 0))

# The time of 1000 assignments should not depend on the number of columns.
column <- x[, 1]
for (cols in c(n / 8, n, 4 * n)) {
  x <- make_random_matrix(n, cols)
  measure_case(paste("1000 times x[, j] <- v, columns:", cols), {
    for (j in 1:1000) x[, j %% cols + 1] <- column
    x
  })
}
