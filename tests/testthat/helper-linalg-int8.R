# The int8 path of the product. GPUR_INT8 forces it for every product that passes its accuracy
# check.

local_int8 <- function(config = gpuR:::cpp_list_int8_configs()[1], frame = parent.frame()) {
  withr::local_envvar(GPUR_INT8 = config, .local_envir = frame)
}

get_int8_statistics <- function() {
  fields <- c(
    "checked", "computed", "modulus_count", "blocks_m", "blocks_n", "k_steps", "split_count"
  )
  as.list(stats::setNames(gpuR:::cpp_get_int8_statistics(), fields))
}

# The modulus count that `code` used, or 0 if the native kernel computed its products.
count_moduli <- function(code) {
  before <- get_int8_statistics()$computed
  force(code)
  if (get_int8_statistics()$computed > before) get_int8_statistics()$modulus_count else 0
}

# x %*% y - actual, with an error of about eps^2 |x| |y|, by Dekker's product and Knuth's sum.
compute_matmul_error <- function(x, y, actual) {
  get_high_part <- function(v) v * 134217729 - (v * 134217729 - v)
  sum <- -actual
  correction <- 0
  for (k_index in seq_len(ncol(x))) {
    a <- rep(x[, k_index], ncol(y))
    b <- rep(y[k_index, ], each = nrow(x))
    a1 <- get_high_part(a)
    b1 <- get_high_part(b)
    product <- a * b
    product_error <- a1 * b1 - product + a1 * (b - b1) + (a - a1) * b1 + (a - a1) * (b - b1)
    total <- sum + product
    rounded_product <- total - sum
    sum_error <- (sum - (total - rounded_product)) + (product - rounded_product)
    correction <- correction + product_error + sum_error
    sum <- total
  }
  sum + correction
}

# Each element of x %*% y must be within a naive loop's error bound. Returns the modulus count.
expect_loop_bound <- function(x, y, type, label) {
  if (type == "float") {
    x <- round_to_float(x)
    y <- round_to_float(y)
  }
  modulus_count <- count_moduli(actual <- as_host(vclMatrix(x, type = type) %*% y))
  unit_roundoff <- if (type == "float") 2^-24 else 2^-53
  bound <- ncol(x) * unit_roundoff * abs(x) %*% abs(y)
  exceeds <- !(abs(compute_matmul_error(x, y, actual)) <= bound)
  testthat::expect(!any(exceeds), paste(sum(exceeds), "elements exceed the bound:", type, label))
  invisible(modulus_count)
}
