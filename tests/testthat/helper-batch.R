# Test batches, and expectations that compare each member with base R's result.

# Returns an array of `count` members; `transform` converts a random matrix to a member.
make_random_batch <- function(type, rows, cols, count, transform = identity) {
  members <- lapply(seq_len(count), function(k) transform(make_random_values(type, rows, cols)))
  values <- array(as.double(unlist(members)), c(rows, cols, count))
  if (is_single(type)) round_to_float(values) else values
}

# Well conditioned, but with rows in an order that needs pivoting.
make_needs_pivoting <- function(x) {
  n <- nrow(x)
  (x + diag(3 * sqrt(n) + 3, n))[sample(n), , drop = FALSE]
}

make_positive_definite <- function(x) crossprod(x) / nrow(x) + diag(2, ncol(x))

get_batch_matrix <- function(x, k) {
  if (length(dim(x)) == 3L) matrix(x[, , min(k, dim(x)[3L])], nrow(x), ncol(x)) else x
}

# Expects `code`, with the arrays in `...` as batches, to return base R's result for each member.
# Those in `.failed` must be reported, and be NA.
expect_batch_results <- function(.code, ..., .type, .failed = integer(), .ulps = 50) {
  caller <- parent.frame()
  code <- do.call(bquote, list(substitute(.code), caller))
  arguments <- list(...)
  batches <- lapply(arguments, function(x) if (length(dim(x)) == 3L) gpuBatch(x, .type) else x)
  reported <- integer()
  actual <- withCallingHandlers(eval(code, batches, caller), gpuR_failed_members = function(w) {
    reported <<- w$members
    invokeRestart("muffleWarning")
  })
  actual <- if (is(actual, "gpuBatch")) actual[] else array(actual[], c(1L, 1L, length(actual)))
  count <- max(vapply(arguments, function(x) c(dim(x), 1, 1, 1)[3L], 0))
  problems <- lapply(seq_len(count), function(k) {
    if (k %in% .failed) {
      return(find_mismatch(c(actual[, , k]), rep(NA_real_, nrow(actual) * ncol(actual)), 0, 0))
    }
    expected <- eval(code, lapply(arguments, get_batch_matrix, k), caller)
    expected <- matrix(expected, NROW(expected), NCOL(expected))
    find_mismatch(get_batch_matrix(actual, k), expected, .ulps * get_epsilon(.type), "largest")
  })
  problem <- c(
    if (!identical(reported, as.integer(.failed))) {
      format_difference("the set of failed members", reported, .failed)
    },
    if (dim(actual)[3L] != count) "the member count is wrong", unlist(problems)
  )
  shapes <- vapply(arguments, function(x) paste(dim(x), collapse = "x"), "")
  description <- paste(deparse1(code), "in", .type, "on", toString(shapes))
  testthat::expect(is.null(problem), paste0(description, ": ", problem[1L]))
}

# Tests every factorisation at size `n`, with `sides` right-hand sides. The second member is
# singular, and not positive definite.
expect_batch_systems <- function(type, n, count, sides = 1) {
  a <- make_random_batch(type, n, n, count, make_needs_pivoting)
  s <- make_random_batch(type, n, n, count, make_positive_definite)
  b <- make_random_batch(type, n, sides, count)
  failed_index <- if (count > 1) 2L
  a[, n, failed_index] <- 0
  s[n, n, failed_index] <- 0
  expect_batch_results(solve(a, b), a = a, b = b, .type = type, .failed = failed_index)
  expect_batch_results(solve(a), a = a, .type = type, .failed = failed_index)
  expect_batch_results(chol(s), s = s, .type = type, .failed = failed_index)
  expect_batch_results(backsolve(s, b), s = s, b = b, .type = type, .failed = failed_index)
  expect_batch_results(determinant(a)$modulus, a = a, .type = type)
  expect_batch_results(determinant(a)$sign, a = a, .type = type)
}
