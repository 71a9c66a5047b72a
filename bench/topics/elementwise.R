# Fused expressions, single operations against the copy bandwidth, and the cost of a small one.
n <- if (is_gpu()) 8192 else 4096
a <- make_random_matrix(n, n)
b <- make_random_matrix(n, n)
c <- make_random_matrix(n, n)
chain <- "exp(-(a - b)^2 / 2) * c + 1"
measure_case(
  chain, exp(-(a - b)^2 / 2) * c + 1,
  if (is_gpu()) c(PyTorch = 3, jax.jit = 0.9) else c("base R" = 2)
)
measure_case(
  "sum((a - b)^2)", sum((a - b)^2),
  if (is_gpu()) c(PyTorch = 2.5, jax.jit = 0.9) else c("base R" = 2)
)
if (!is_gpu()) {
  host <- list(a = a[], b = b[], c = c[])
  measure_peer(chain, "base R", with(host, exp(-(a - b)^2 / 2) * c + 1))
  measure_peer("sum((a - b)^2)", "base R", with(host, sum((a - b)^2)))
}

# At this size the call overhead is still visible. The later cases use 2 GB, as in reduce.R.
measure_case("exp(a), 512 MB", exp(a))
measure_case("pmax(a, 0), 512 MB", pmax(a, 0))
measure_case(
  "a * 2, 512 MB, 100 in a loop that R must collect", for (i in 1:100) synchronize(a * 2)
)

bandwidth <- if (is_gpu()) c(copy = 0.85)
a <- make_random_matrix(n, 4 * n)
b <- make_random_matrix(n, 4 * n)
weights <- drop(make_random_matrix(n, 1))
floats <- make_random_matrix(n, 8 * n, "float")
integers <- vclMatrix(floats, type = "integer")
synchronize(integers)
measure_case("a + b", a + b, bandwidth)
measure_case("a / b", a / b, bandwidth)
measure_case("a * 2", a * 2, bandwidth)
measure_case("a * row weights", a * weights, bandwidth)
measure_case("a > 0", a > 0, bandwidth)
measure_case("exp(a)", exp(a), bandwidth)
measure_case("round(a)", round(a), bandwidth)
measure_case("round(a, 2)", round(a, 2), bandwidth)
measure_case("a %% 3", a %% 3, bandwidth)
measure_case("ifelse(a > 0, a, b)", ifelse(a > 0, a, b), bandwidth)
measure_case("pmax(a, 0)", pmax(a, 0), bandwidth)
measure_case("float * 2", floats * 2, bandwidth)
measure_case("integer + 1L", integers + 1L, bandwidth)

a <- make_random_matrix(4, 4)
b <- make_random_matrix(4, 4)
compute_separate_sums <- function(count) {
  results <- vector("list", count)
  for (i in seq_len(count)) results[[i]] <- a + b
  results
}
compute_running_sum <- function(count) {
  for (i in seq_len(count)) a <- a + b
  a
}
measure_case(
  "a + b, 4 x 4, 2000 launched", compute_separate_sums(2000), if (is_gpu()) c(PyTorch = 1)
)
measure_case("a <- a + b, 4 x 4, 2000 times", compute_running_sum(2000))
