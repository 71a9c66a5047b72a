make_sequence_matrix <- function(rows, cols = rows) {
  matrix(as.double(seq_len(rows * cols)), rows, cols)
}
serialize_round_trip <- function(x) unserialize(serialize(x, NULL))

# R treats objects of fewer than 64 elements and longer ones differently before an assignment.
matrix_sizes <- c(5L, 12L)

test_that("views have their classes, in every type and family", {
  prefixes <- c("l", "i", "f", "d", "c", "z")
  for (k in seq_along(all_types)) {
    for (family in c("gpu", "vcl")) {
      x <- as_device(make_random_values(all_types[k], 3, 2), all_types[k], family)
      superclasses <- paste0(prefixes[k], family, c("Matrix", "Vector"))
      views <- list(block(x, 1L, 3L, 1L, 2L), slice(x, 1L, 6L))
      expect_identical(vapply(views, class, ""), paste0(superclasses, c("Block", "Slice")))
      expect_true(all(mapply(is, views, superclasses)))
      expect_identical(lapply(views, `[`), list(x[], as.vector(x)))
      expect_identical(vapply(views, typeof, ""), rep(all_types[k], 2))
      expect_true(all(vapply(views, validObject, NA)))
    }
  }
  expect_s4_class(slice(vclVector(1:3), 1, 2), "vclVectorSlice")
})

test_that("a view works wherever a matrix does, and its results are not views", {
  host <- round_to_float(crossprod(make_sequence_matrix(9)) / 1e4 + diag(9))
  dimnames(host) <- list(letters[1:9], letters[1:9])
  view <- block(as_device(host, "float"), 2, 7, 2, 7)
  calls <- expression(
    b + b, -b, b * host[2:7, 2:7], b %*% b, t(b), sum(b), rowSums(b), b[-1, 2:3], b[2, 3], b[8],
    b["c", "d"], cbind(b, 1), diag(b), chol(b), unname(b), stats::fft(b)[3], as.matrix(b), rev(b)
  )
  for (call in calls) {
    result <- eval(call, list(b = view))
    expect_equal(as_host(result), eval(call, list(b = host[2:7, 2:7])), tolerance = 1e-5)
    expect_false(any(grepl("Block", class(result))), label = deparse(call))
  }
  expect_output(print(view), "Source: gpuR Matrix [6 x 6]", fixed = TRUE)
})

test_that("every kind of assignment writes through, under any name", {
  assignments <- expression(
    b[2, 3] <- 0, b[, 2] <- -(1:3), b[-1, ] <- 7, b[c(3, 1, 3), c(2, 4)] <- 1:6, b[] <- 12:1,
    b[c(11, 2)] <- c(-1, NA), b[b > 12] <- 0, b[cbind(1:2, 3:4)] <- -5, b[[5]] <- 0.5,
    b[[2, 2]] <- 0.5, diag(b) <- 0, b[c(TRUE, FALSE, TRUE), 1] <- 9, b[c(NA, 2), 1] <- 3,
    b[, 4:1] <- b, b[integer(), ] <- 1
  )
  for (n in matrix_sizes) {
    for (prepare in c(identity, serialize_round_trip)) {
      for (assignment in assignments) {
        host <- make_sequence_matrix(n)
        x <- prepare(as_device(host, "float"))
        view <- block(x, 2, 4, 2, 5)
        eval(assignment, list(b = view))
        changed <- list2env(list(b = host[2:4, 2:5]))
        eval(assignment, changed)
        host[2:4, 2:5] <- changed$b
        expect_identical(list(x[], view[]), list(host, changed$b), label = deparse(assignment))
      }
    }
  }
})

test_that("a view sees its parent's changes, and derived values do not", {
  for (n in matrix_sizes) {
    for (prepare in c(identity, serialize_round_trip, function(x) structure(x, unit = "m"))) {
      host <- make_sequence_matrix(n)
      original <- as_device(host, "float")
      x <- prepare(original)
      if (is.null(attr(x, "unit"))) rm(original)
      view <- block(x, 1, n, 2, n)
      derived <- list(x + 0, t(t(x)), deepcopy(x), `colnames<-`(x, 1:n), `dim<-`(x, NULL))
      derived_from_view <- `rownames<-`(view, 1:n)
      expect_identical(stats::fft(view)[1], stats::fft(host[, -1])[1])
      x[1, 2] <- 0
      x[[2, 2]] <- -1
      (function() x[3, 2] <<- -2)()
      diag(x) <- diag(x) + 1
      expected <- replace(host, n + 1:3, c(0, -1, -2)) + diag(n)
      expect_equal(x[], expected, ignore_attr = TRUE)
      expect_identical(view[], expected[, -1])
      expect_identical(stats::fft(view)[1], stats::fft(expected[, -1])[1])
      for (object in derived) expect_identical(as.vector(object), as.vector(host))
      expect_identical(as.vector(derived_from_view), as.vector(host[, -1]))
      if (!is.null(attr(x, "unit"))) expect_identical(original[], host)
    }
  }
})

# Runs `code` with a parent `x`, its values `host` and a `view` of all of it: for each size and kind
# of memory, in the AST interpreter and as byte code. `changed` is `host` with a first element of 0.
for_each_parent <- function(code) {
  run <- function(host, changed, prepare) NULL
  body(run) <- bquote({
    x <- prepare(as_device(host, "float"))
    view <- block(x, 1, nrow(host), 1, ncol(host))
    .(substitute(code))
  })
  for (variant in c(run, compiler::cmpfun(run))) {
    for (host in lapply(matrix_sizes, make_sequence_matrix)) {
      for (prepare in c(identity, serialize_round_trip)) variant(host, replace(host, 1, 0), prepare)
    }
  }
}

test_that("assignment changes no other variable, whether views are live or garbage-collected", {
  assignments <- expression(
    m[1] <- 0, m[1, 1] <- 0, m[[1]] <- 0, diag(m) <- replace(diag(m), 1, 0)
  )
  for (assignment in assignments) {
    eval(bquote(for_each_parent({
      assign_first <- function(m) {
        .(assignment)
        m
      }
      expect_identical(assign_first(x)[], changed)
      m <- x
      .(assignment)
      expect_identical(list(m[], x[], view[]), list(changed, host, host))
      rm(view)
      gc(full = FALSE)
      expect_identical(list(assign_first(x)[], x[]), list(changed, host))
    })))
  }
})

test_that("views stay with a parent that another variable shares", {
  setClass("ParentHolder", representation(value = "ANY"), where = environment())
  holders <- expression(
    x, list(1, list(x)), list2env(list(m = x)), structure(1, m = x), new("ParentHolder", value = x),
    local({
      m <- x
      function() m
    })
  )
  for (holder in holders) {
    eval(bquote(for_each_parent({
      backup <- .(holder)
      x[1] <- 0
      expect_identical(list(x[], view[]), list(changed, host))
    })))
  }
  for_each_parent({
    first <- second <- list(inner = list(m = x))
    rm(x)
    first$inner$m[1] <- 0
    expect_identical(list(first$inner$m[], second$inner$m[], view[]), list(changed, host, host))
  })
})

test_that("a call that is not an assignment into the parent does not modify its views", {
  for_each_parent({
    `[<-`(x, 1, 0)
    `diag<-`(x, 0)
    replace(x, 1, 0)
    (function() x[1] <- 0)()
    copies <- list(deepcopy(x), serialize_round_trip(x))
    copies[[1]][1] <- copies[[2]][1] <- 0
    expect_identical(list(x[], view[]), list(host, host))
  })
})

test_that("views see an assignment into an unshared parent, wherever that is stored", {
  setups <- expression(NULL, holder <- list(m = x), holder <- list2env(list(m = x)))
  targets <- expression(x, holder$m, holder$m)
  for (k in seq_along(setups)) {
    eval(bquote(for_each_parent({
      # These leave R's reference count too high.
      list(x, x)
      tryCatch(sum(x), error = identity)
      .(setups[[k]])
      if (.(k) > 1) rm(x)
      .(targets[[k]])[1] <- 0
      expect_identical(view[], changed)
      diag(.(targets[[k]])) <- -1
      view[2] <- -2
      expected <- replace(`diag<-`(host, -1), 2, -2)
      expect_identical(list(.(targets[[k]])[], view[]), list(expected, expected))
    })))
  }
})

test_that("a failed assignment leaves the parent and its views aliased", {
  for_each_parent({
    try(x[99, 99] <- 0, silent = TRUE)
    (function(m) m[2] <- 0)(x)
    view[1] <- 0
    expect_identical(list(x[], view[]), list(changed, changed))
  })
})

test_that("the search for other variables runs no R code", {
  for_each_parent({
    delayedAssign("delayed", stop("the promise was forced"))
    makeActiveBinding("active", function() stop("the binding was read"), environment())
    nested <- list(x, x)
    nested <- list()
    for (depth in 1:50) nested <- list(nested, nested)
    x[1] <- 0
    expect_identical(view[], changed)
  })
})

test_that("a parent can change its type or length, and its views keep the old values", {
  for (assignment in expression(x[1] <- 0.5, x[5] <- 1L, x[1] <- "a")) {
    host <- list2env(list(x = 1:3))
    x <- vclVector(host$x)
    view <- slice(x, 1, 2)
    eval(assignment)
    eval(assignment, host)
    expect_identical(list(x[], view[]), list(host$x, 1:2))
  }
})

test_that("assignment copies in other packages' code, and after an attribute has changed", {
  for (n in matrix_sizes) {
    host <- make_sequence_matrix(n)
    x <- as_device(host, "float")
    y <- x
    y[1] <- 0
    view <- block(x, 1, n, 1, n)
    expect_identical(replace(view, 2, 0)[], replace(host, 2, 0))
    expect_identical(base::`diag<-`(x, 0)[], `diag<-`(host, 0))
    with_attribute <- x
    attr(with_attribute, "unit") <- "m"
    with_attribute[3] <- 0
    unclassed <- unclass(x)
    unclassed[4] <- 0
    expect_identical(x[], host)
  }
})

test_that("views nest, overlap and outlive their parent", {
  host <- make_sequence_matrix(8)
  x <- gpuMatrix(host, type = "float")
  first <- block(x, 1, 6, 1, 6)
  second <- block(x, 3, 8, 2, 7)
  second[] <- first
  host[3:8, 2:7] <- host[1:6, 1:6]
  inplace(`+`, first, t(second))
  host[1:6, 1:6] <- host[1:6, 1:6] + t(host[3:8, 2:7])
  inner <- block(second, 2, 3, 2, 4)
  elements <- slice(as.vclVector(inner, shared = TRUE), 2, 5)
  expect_identical(x[], host)
  rm(x, second, inner)
  gc()
  elements[c(4, 1)] <- c(-4, -1)
  host[4:5, 3:5][c(5, 2)] <- c(-4, -1)
  expect_identical(first[], host[1:6, 1:6])
  expect_identical(elements[3], host[5, 4])
  expect_identical(deepcopy(elements, source = TRUE)[], host)
})

test_that("random writes through random views agree with one base R matrix", {
  set.seed(1)
  host <- make_sequence_matrix(150, 140)
  x <- as_device(host, "float")
  sample_range <- function(n) do.call(":", as.list(sort(sample(n, 2))))
  ranges <- replicate(4, lapply(dim(host), sample_range), simplify = FALSE)
  views <- lapply(ranges, function(s) block(x, min(s[[1]]), max(s[[1]]), min(s[[2]]), max(s[[2]])))
  lazy_results <- list()
  for (step in 1:40) {
    k <- sample(4, 1)
    rows <- ranges[[k]][[1]]
    cols <- ranges[[k]][[2]]
    lazy_results[[step]] <- list(views[[k]] + 1, host[rows, cols] + 1)
    i <- sample(length(rows), 2)
    j <- sample(length(cols), 1)
    views[[k]][i, j] <- host[rows[i], cols[j]] <- -step
    x[step, step] <- host[step, step] <- step
  }
  expect_identical(x[], host)
  for (k in 1:4) expect_identical(views[[k]][], host[ranges[[k]][[1]], ranges[[k]][[2]]])
  for (pair in lazy_results) expect_identical(pair[[1]][], pair[[2]])
})

test_that("a write or a read through a view allocates and downloads little", {
  x <- vclMatrix(0, 1000, 1000, type = "float")
  synchronize(x)
  view <- block(x, 2, 400, 2, 1000)
  gc()
  before <- gpuStats(reset = TRUE)
  for (k in 1:10) view[k, k] <- view[k, k] + k
  after <- gpuStats()
  expect_lt(after$peak - before$used, 1e5)
  expect_lt(after$downloaded - before$downloaded, 1000)
  expect_identical(sum(x), 55)
})

test_that("C code that retains a pointer and a view agree on the values", {
  # numericDeriv() writes through the pointer of `p` between evaluations.
  variables <- list2env(list(p = vclVector(c(1, 2, 3), type = "float")))
  sum_squares <- function(p) sum(slice(p, 1, 2)^2)
  derivative <- numericDeriv(quote(sum_squares(p)), "p", variables, eps = 2^-10)
  expect_equal(as.vector(attr(derivative, "gradient")), c(2, 4, 0), tolerance = 1e-2)

  parent <- vclVector(c(0, 1, 2), type = "float")
  variables$p <- slice(parent, 2, 3)
  derivative <- numericDeriv(quote(sum(p * p)), "p", variables, eps = 2^-10)
  expect_equal(as.vector(attr(derivative, "gradient")), c(2, 4), tolerance = 1e-2)
  expect_identical(list(variables$p[], parent[]), list(c(1, 2), c(0, 1, 2)))

  x <- vclMatrix(make_sequence_matrix(5), type = "float")
  view <- block(x, 1, 2, 1, 2)
  for (value in c(-1, -2)) {
    expect_identical(c(base::rowSums(x)[1], base::rowSums(view)[1]), x[1, 1] + c(54, 6))
    x[1, 1] <- value
    expect_identical(base::rowSums(view)[1], value + 6)
    view[1, 1] <- 2 * value
    expect_identical(x[1, 1], 2 * value)
  }
})

test_that("a view is saved as its values", {
  x <- vclMatrix(make_sequence_matrix(200), type = "float")
  view <- block(x, 2, 3, 2, 3)
  x[2, 2] <- 0
  expect_lt(length(serialize(view, NULL)), 2000)
  loaded <- serialize_round_trip(view)
  expect_identical(loaded[], x[2:3, 2:3][])
  loaded[1] <- 1
  expect_identical(x[2, 2], 0)
})

test_that("invalid bounds and assignments are errors that change nothing", {
  x <- vclMatrix(1:12, 3)
  for (bounds in list(c(0, 1), c(2, 1), c(1, 4), c(1.5, 2), c(NA, 1), list("1", 2), list(1:2, 2))) {
    expect_error(block(x, bounds[[1]], bounds[[2]], 1, 1), "'row", class = "gpuR_index_error")
  }
  expect_error(slice(x, 1, 13), "'end'", class = "gpuR_index_error")
  expect_error(block(vclVector(1:3), 1, 1, 1, 1), class = "gpuR_shape_error")
  expect_error(block(diag(2), 1, 1, 1, 1), class = "gpuR_type_error")
  for (target in list(block(x, 1, 2, 1, 2), block(x, 1, 3, 1, 2), slice(x, 2, 5))) {
    for (value in list(0.5, 3e9, 1i, "a", list(1))) {
      expect_error(target[1] <- value, class = "gpuR_type_error")
    }
    expect_error(target[length(target) + 1] <- 1L, "cannot grow", class = "gpuR_index_error")
    expect_error(target[4, 1] <- 1L, class = "gpuR_index_error")
    expect_error(target[1] <- NULL, class = "gpuR_shape_error")
  }
  target[1] <- 7
  expect_identical(x[], matrix(c(1L, 7L, 3:12), 3))
})

test_that("a view sees assignments when another package has S4 methods for them", {
  skip_if_not_installed("Matrix")
  loadNamespace("Matrix")
  x <- vclMatrix(0L, 2L, 2L)
  view <- block(x, 1, 2, 1, 2)
  x[1L, 2L] <- 1L
  x[[2L, 1L]] <- 2L
  diag(x) <- 3L
  expect_identical(view[], matrix(c(3L, 2L, 1L, 3L), 2L))
})
