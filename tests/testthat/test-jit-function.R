withr::local_seed(11)

numbers <- c(-2.5, -1, 0, 0.5, 1, 2, 3.75, 7, NA, NaN)

test_that("random nested programs agree with R", {
  expect_random_programs(10, depth = 2L)
})

test_that("branches, early returns and any names work, and an NA condition is an error", {
  expect_translated(x = numbers, kernel = c(1L, NA), function(x, kernel) {
    float <- if (x > 0) {
      if (x > 2 && kernel > 0) {
        return(-1)
      }
      if (x == 1 || kernel < 0) 10 else if (x == 2) return(5) else 20
    } else {
      `a.b; }` <- TRUE
      `a.b; }` + 1L
    }
    gamma <- gamma(float)
    gamma + isTRUE(kernel > 0) + 2 * isTRUE(1) + 4 * isFALSE(x > 0)
  })
})

test_that("ranges run either way, from any start, and are fixed when the loop begins", {
  grid <- expand.grid(a = numbers, b = c(numbers, 0.1 * 3 * 10 - 1e-9, Inf))
  expect_translated(a = grid$a, b = grid$b, function(a, b) {
    total <- 0L
    for (i in a:b) {
      b <- b / 2
      for (j in seq_len(floor(abs(i)))) {
        if (j == 2) next
        if (j > 5) break
        total <- 2L * total + i * j
      }
      i <- 100
    }
    total + b
  })
  expect_translated(n = c(-3L, 0L, 1L, 600L, NA), function(n) {
    for (i in -1:n) last <- i
    while (n > 1L) n <- n %/% 2L
    last * n
  })
})

test_that("types follow R, and float stays float", {
  f <- function(x, y = 2L) x * y + TRUE
  expect_translated(f, x = c(1L, .Machine$integer.max, NA))
  expect_translated(f, x = make_random_values("dcomplex", 5))
  changing <- function(x) {
    y <- x > 0
    y <- y + 1L
    for (i in 1:2) y <- y / 3 + x * pi
    y
  }
  expect_identical(typeof(expect_translated(changing, x = 1:4 / 2, .type = "float")), "float")
  expect_identical(typeof(gpuFunction(changing)(vclVector(1:4))), "double")
  expect_identical(typeof(gpuFunction(f)(vclVector(1:4, type = "float"), 0.5)), "float")
  expect_identical(typeof(gpuFunction(function(x) if (x) 1L else NA)(TRUE)), "integer")
  expect_error(gpuFunction(changing)(1i), "'>' is not defined", class = "gpuR_type_error")
  expect_error(gpuFunction(f)("a"), "'x' must be", class = "gpuR_type_error")
})

test_that("every elementwise function is the package's own", {
  unary <- c(
    setdiff(getGroupMembers("Math"), c("cumsum", "cumprod", "cummin", "cummax", "acosh")),
    getGroupMembers("Complex"), "round", "signif", "!", "-", "+", "is.na", "is.nan", "is.finite",
    "is.infinite", "dnorm", "pnorm", "qnorm", "plogis", "qlogis"
  )
  operators <- unlist(lapply(c("Arith", "Compare", "Logic"), getGroupMembers))
  binary <- c(operators, "xor", "atan2", "log", "pmin", "pmax")
  calls <- c(
    lapply(unary, function(name) call(name, quote(x))),
    lapply(binary, function(name) call(name, quote(x), quote(y))),
    expression(
      acosh(1 + x), round(digits = 2, x), signif(x, 2), pmax(x, NA, y, na.rm = TRUE),
      stats::dnorm(x, sd = y, log = TRUE), pnorm(x, y, lower.tail = FALSE, log.p = TRUE),
      qlogis(-x, log.p = TRUE), ifelse(x > y, x, 2L)
    )
  )
  # One kernel contains all cases, and `k` selects one.
  cases <- Map(function(k, code) bquote(if (k == .(k)) return(.(code))), seq_along(calls), calls)
  f <- function(k, x, y) NULL
  body(f) <- as.call(c(as.name("{"), cases, NA))
  expect_translated(f, k = seq_along(calls), x = 0.375, y = 0.75, .ulps = 16)
  expect_translated(x = numbers, function(x) {
    min(as.integer(x), 2L, as.logical(x) + 1L) + Re(sqrt(as.complex(x))) + as.numeric(x > 1) +
      plogis(1, lower.tail = x > 0, log.p = x > 1)
  })
})

test_that("arguments and defaults are matched and evaluated as in R", {
  pick <- gpuFunction(function(test, yes, no = -yes) if (test) yes else no)
  f <- function(x, step = x / 2, unused = if (x > 0) 1 else 2) {
    if (is.na(x)) {
      return(chosen(no = if (x > 0) 1 else 2, TRUE, y = 7))
    }
    x <- x + 1
    chosen(x > 1, chosen(x > 2, step))
  }
  chosen <- get_definition(pick)
  expect_translated(f, x = numbers)
  expected <- map_on_host(f, numbers, step = 3)
  chosen <- pick
  translated <- gpuFunction(f)
  chosen <- NULL
  expect_identical(translated(numbers, st = 3)[], expected)
  expect_error(translated(step = 1), "\"x\" is missing", class = "gpuR_argument_error")
  expect_identical(gpuFunction(function() 1L)()[], 1L)
})

test_that("captured values are read at each call, and a new value compiles nothing", {
  rate <- 2
  settings <- list(shift = 1L)
  f <- gpuFunction(function(x) {
    if (x > 1) rate <- rate + 1
    x * rate + settings$shift
  })
  x <- vclVector(c(1, 2))
  first <- f(x)
  rate <- 10
  settings$shift <- 5L
  expect_identical(first[], c(3, 7))
  expect_identical(measure_counter_delta("compiled", second <- f(x)), 0)
  expect_identical(second[], c(15, 27))
  expect_identical(unserialize(serialize(f, NULL))(x)[], c(15, 27))
  rate <- 1:2
  expect_error(f(x), "'rate' no longer", class = "gpuR_argument_error")
})

test_that("a call on a container leaves the captured values for later calls", {
  rate <- 3
  f <- gpuFunction(function(x) x * rate)
  values <- array(as.double(1:8), c(2, 2, 2))
  for (k in 1:2) expect_identical(as.array(f(gpuBatch(values))), values * 3)
  expect_identical(f(vclVector(c(1, 2)))[], c(3, 6))
})

test_that("recycling and attributes are those of a sum", {
  translated <- gpuFunction(function(a, b) a + b)
  add <- function(a, b) if (any_on_device(a, b)) translated(a, b) else a + b
  shapes <- list(6, 3, 1, 0, c(3, 2), c(2, 3), c(0, 2))
  for (first in shapes) {
    for (second in shapes) {
      a <- add_random_attributes(runif(prod(first)), first, "a")
      expect_base(add(a, b), a = a, b = add_random_attributes(runif(prod(second)), second, "b"))
    }
  }
  expect_s4_class(translated(gpuMatrix(1, 2, 2), 1), "dgpuMatrix")
  expect_warning(translated(1:3, 1:2), "not a multiple", class = "gpuR_warning")
})

test_that("a function takes dozens of arguments", {
  names <- paste0("a", 1:48)
  total <- Reduce(function(sum, name) call("+", sum, as.name(name)), names, 0L)
  f <- as.function(c(stats::setNames(as.list(1:48), names), total))
  values <- c(list(1:6), lapply(2:48, function(k) k * 1:3))
  expect_identical((do.call(gpuFunction(f), values) * 2L)[], do.call(f, values) * 2L)
})

test_that("a function fuses with the operations around it", {
  halve <- gpuFunction(function(x) {
    while (x > 1) x <- x / 2
    x
  })
  host <- runif(500, 0, 100)
  x <- vclVector(host)
  synchronize(x)
  expect_identical(measure_counter_delta("launched", y <- halve(halve(x + 1) * 3) - 1), 1)
  halve_on_host <- function(x) map_on_host(get_definition(halve), x)
  expect_identical(y[], halve_on_host(halve_on_host(host + 1) * 3) - 1)
  expect_equal(sum(halve(x)), sum(halve_on_host(host)))
})

test_that("loops that do not end are an error, which changes nothing", {
  skip_without_double()
  count <- function(n) {
    total <- 0
    for (i in seq_len(n)) for (j in 1:2) total <- total + 1
    total
  }
  expect_identical(gpuFunction(count, 30000)(vclVector(c(5, 10000)))[], c(10, 20000))
  over_limit <- gpuFunction(count, 29999)(vclVector(c(5, 10000)))
  expect_error(over_limit[], "within 29999 iterations", class = "gpuR_iteration_limit")
  expect_error(over_limit[], class = "gpuR_iteration_limit")

  endless <- gpuFunction(function(x) {
    while (x > 0) x <- x + 1
    x
  })
  x <- vclVector(rep(1, 1e5))
  expect_error(endless(x)[], class = "gpuR_iteration_limit")
  expect_error(x[1:2] <- endless(c(0, 1)), class = "gpuR_iteration_limit")
  expect_identical(x[], rep(1, 1e5))
  expect_identical(endless(c(0, -1))[], c(0, -1))
})

test_that("unsupported code is an error when the function is created", {
  vector <- 1:3
  ping <- function(x) pong(x)
  pong <- function(x) ping(x)
  twice <- function(x) x + x
  for (k in 1:14) twice <- local(function(x) inner(x) + inner(x), list2env(list(inner = twice)))
  unsupported <- list(
    "`x\\[1\\]`: '\\[' is not among" = function(x) x[1],
    "'cumsum' is not among" = function(x) cumsum(x),
    "'stop' is not among" = function(x) if (x) stop("no") else 1,
    "'<<-' is not among" = function(x) vector <<- x,
    "'function' is not among" = function(x) x <- function() 1,
    "`\"a\"`: it is not a single number" = function(x) "a",
    "`vector`: it is neither" = function(x) x + vector,
    "`later`: it is neither" = function(x) later <- later + x,
    "no function 'absent'" = function(x) absent(x),
    "`ping\\(x\\)`: a function cannot be recursive" = ping,
    "cannot take '...'" = function(...) 1,
    "no 'else'" = function(x) if (x) 1,
    "a loop returns NULL" = function(x) while (x) x <- FALSE,
    "`return\\(\\)`" = function(x) return(),
    "must run over a:b" = function(x) for (i in vector) x,
    "only be the range" = function(x) 1:x,
    "only a name" = function(x) names(x) <- 1,
    "not a statement in the body of a loop" = function(x) break,
    "depends on itself" = function(x, y = y) y,
    "unused argument" = function(x) exp(x, 2),
    "only pmin" = function(x) max(x, na.rm = TRUE),
    "can only read a list" = function(x) x$a,
    "over 5000 nodes" = twice,
    "incomplete" = function(x) `if`(x),
    "it is nested" = as.function(list(Reduce(function(a, b) call("+", a, b), 1:400)))
  )
  for (reason in names(unsupported)) {
    expect_error(gpuFunction(unsupported[[reason]]), reason, class = "gpuR_translation_error")
  }
  expect_error(gpuFunction(exp), class = "gpuR_argument_error")
  expect_error(gpuFunction(ping, max_iterations = Inf), class = "gpuR_argument_error")
  expect_output(print(gpuFunction(function(x) x + 1)), "<gpuFunction>.*x \\+ 1")
})

test_that("after a join, each element continues in the type of its own path", {
  x <- c(-2, 0.5, 3, 50000)
  expect_translated(x = x, function(x) (if (x > 1) 50000L else x) * 50000L)
  expect_translated(x = x, function(x) (if (x > 1) 1L else x) %/% 0L)
  expect_translated(x = x, function(x) isTRUE(if (x > 1) TRUE else 1))
  expect_translated(x = x, function(x) sqrt(if (x > 1) -4 else -4 + 0i))
  expect_translated(x = x, function(x) {
    for (i in x:(x + 1)) square <- i * i
    square
  })
})

test_that("an NA condition is an error even where warnings are suppressed", {
  skip_without_double()
  clamp <- gpuFunction(function(x) if (sqrt(x) > 1) 1 else x)
  result <- suppressWarnings(clamp(vclVector(c(4, -1))))
  expect_no_warning(
    expect_error(sum(result), "TRUE/FALSE needed", class = "gpuR_evaluation_error")
  )
})
