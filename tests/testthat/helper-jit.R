# Scalar functions for gpuFunction(), with R's own evaluation of them as the oracle.

# mapply() of `f`, with NA where R stops, promoted to at least the type of `.prototype`.
map_on_host <- function(f, ..., .prototype = NA) {
  call_safely <- function(...) tryCatch(f(...), error = function(error) NA)
  c(.prototype[0L], mapply(call_safely, ..., USE.NAMES = FALSE))
}

# Computes the `result` of gpuFunction(f), and expects an error exactly if `f` stops on an element.
expect_same_stop <- function(result, f, arguments) {
  is_error <- function(code) inherits(try(suppressWarnings(code), silent = TRUE), "try-error")
  expected <- is_error(do.call(mapply, c(f, arguments)))
  actual <- tryCatch(synchronize(result), gpuR_evaluation_error = identity)
  testthat::expect_identical(inherits(actual, "error"), expected, info = deparse(f))
  result
}

# On the host the error is raised by the call itself, so there is no result with NA to compare.
expect_host_stop <- function(f, arguments) {
  testthat::expect_false(has_double_device())
  testthat::expect_error(suppressWarnings(do.call(mapply, c(f, arguments))), info = deparse(f))
}

# Expects gpuFunction(f) to return the same as `f` for each element of the vectors in `...`.
expect_translated <- function(f, ..., .type = NULL, .ulps = 8) {
  translated <- gpuFunction(f)
  arguments <- list(...)
  run_either <- function(...) {
    if (!is(..1, "gpuArray")) {
      return(map_on_host(f, ...))
    }
    result <- tryCatch(translated(...), gpuR_evaluation_error = identity)
    if (!inherits(result, "error")) {
      return(expect_same_stop(result, f, arguments))
    }
    expect_host_stop(f, arguments)
    skip_without_double()
  }
  call <- as.call(c(run_either, sapply(...names(), as.name)))
  do.call(expect_base, list(call, ..., .type = .type, .ulps = .ulps, .result = "device"))
}

# A random function of a double x, an integer n and a logical p. All its arithmetic is exact or
# correctly rounded, so the device must be bitwise identical to R.
make_random_program <- function(depth, callees = character(), env = parent.frame()) {
  sample_one <- function(choices) choices[[sample.int(length(choices), 1L)]]
  names <- lapply(c("x", "n", "p", "lazy", "kernel", "a.b", "float"), as.name)
  loop_count <- 0L
  make_leaf <- function() {
    if (stats::runif(1) < 0.7) {
      return(sample_one(names[1:6]))
    }
    sample_one(list(0, 1L, 2, -1.5, 3L, TRUE, 0.25))
  }
  make_condition <- function(depth) {
    switch(if (depth <= 0L) 1L else sample(5L, 1L),
      call(sample_one(c("<", ">", "<=", "==", "!=")), make_value(depth - 1L), make_leaf()),
      call(
        sample_one(c("&&", "||", "&", "xor")),
        make_condition(depth - 1L), make_condition(depth - 1L)
      ),
      call("!", make_condition(depth - 1L)),
      call("is.na", make_value(depth - 1L)),
      call(">", make_value(depth - 1L), make_value(depth - 1L))
    )
  }
  make_value <- function(depth) {
    make_operand <- function() make_value(depth - 1L)
    switch(if (depth <= 0L) 1L else sample(8L + (length(callees) > 0L), 1L),
      make_leaf(),
      call(sample_one(c("+", "-", "max", "pmin")), make_operand(), make_leaf()),
      call(sample_one(c("*", "/")), make_operand(), sample_one(list(0.5, -2, 3))),
      call(sample_one(c("abs", "-", "floor")), make_operand()),
      call("if", make_condition(depth - 1L), make_operand(), make_operand()),
      call("ifelse", make_condition(depth - 1L), make_operand(), make_operand()),
      call("(", call("<-", sample_one(names), make_operand())),
      call("-", call("*", make_operand(), 1), make_operand()),
      call(sample_one(callees), make_operand(), p = make_condition(depth - 1L), n = make_leaf())
    )
  }
  make_jump <- function(in_loop) {
    sample_one(c(call("return", make_value(1L)), if (in_loop) list(quote(break), quote(next))))
  }
  make_block <- function(depth, in_loop, first = NULL) {
    as.call(c(as.name("{"), first, replicate(sample(3L, 1L), make_statement(depth - 1L, in_loop))))
  }
  # The counter comes first, so that `next` cannot skip it.
  make_bounded_loop <- function(depth, head) {
    count <- as.name(paste0("count", loop_count <<- loop_count + 1L))
    guard <- bquote(if ((.(count) <- .(count) + 1L) > 3L) break)
    call("{", call("<-", count, 0L), as.call(c(head, make_block(depth, TRUE, guard))))
  }
  make_bound <- function() call("max", call("min", make_leaf(), 2.5), -1L)
  make_statement <- function(depth, in_loop) {
    switch(sample(if (depth <= 0L) 2L else 9L, 1L),
      call("<-", sample_one(names), make_value(2L)),
      call(
        "if", make_condition(1L), call("<-", sample_one(names), make_value(1L)),
        if (stats::runif(1) < 0.3) make_jump(in_loop)
      ),
      call("if", make_condition(1L), make_jump(in_loop)),
      call("if", make_condition(2L), make_block(depth, in_loop)),
      call("if", make_condition(1L), make_block(depth, in_loop), make_block(depth, in_loop)),
      call(
        "for", sample_one(names), call(":", sample_one(list(1, -1, make_bound())), make_bound()),
        make_block(depth, TRUE)
      ),
      call(
        "for", sample_one(names), call("seq_len", bquote(floor(abs(.(make_bound()))))),
        make_block(depth, TRUE)
      ),
      make_bounded_loop(depth, list(as.name("repeat"))),
      make_bounded_loop(depth, list(as.name("while"), make_condition(1L)))
    )
  }
  # R's counter is NULL after a loop with no iterations.
  guard_loop_variables <- function(code) {
    if (!is.call(code)) {
      return(code)
    }
    code <- as.call(lapply(code, guard_loop_variables))
    if (identical(code[[1L]], as.name("for")) && identical(code[[3L]][[1L]], quote(seq_len))) {
      code[[4L]] <- call("{", call("<-", code[[2L]], quote(iteration)), code[[4L]])
      code[[2L]] <- quote(iteration)
    }
    code
  }
  start <- list(quote(kernel <- 1L), quote(a.b <- FALSE), quote(float <- 0.5))
  total <- quote(x + 2 * n + 4 * kernel + 8 * a.b + 16 * float)
  body <- guard_loop_variables(call("{", make_block(depth + 1L, FALSE, start), total))
  eval(bquote(function(x, n, p, lazy = if (p) x else kernel) .(body)), env)
}

# Expects `count` random programs, each with a callee of its own, to agree with R.
expect_random_programs <- function(count, depth) {
  grid <- expand.grid(
    x = c(-2, -0.5, 0, 1, 1.75, 3, Inf, NA), n = c(-1L, 0L, 1L, 2L, 5L, NA), p = c(TRUE, FALSE, NA)
  )
  device_grid <- lapply(grid, as_device)
  for (k in seq_len(count)) {
    env <- new.env(parent = baseenv())
    env$callee <- make_random_program(0L, env = env)
    f <- make_random_program(depth, "callee", env)
    result <- tryCatch(do.call(gpuFunction(f), device_grid), gpuR_evaluation_error = identity)
    if (inherits(result, "error")) {
      expect_host_stop(f, grid)
      next
    }
    actual <- expect_same_stop(result, f, grid)[]
    problem <- find_mismatch(actual, do.call(map_on_host, c(f, grid, .prototype = 0)), 2^-1074, 0)
    testthat::expect(
      is.null(problem), paste(c(problem, deparse(f), deparse(env$callee)), collapse = "\n")
    )
  }
}
