# A package's function under with_gpu(), then products of real and of large data, beside base R.
library(gpuR)

type <- if (deviceHasDouble()) "double" else "float"
cat(sprintf("Device: %s (%s), in %s precision\n", currentDevice()$device, deviceType(), type))
cat(sprintf("Base R: %s\n", extSoftVersion()[["BLAS"]]))

# The best of a few runs. The first also builds the kernels.
seconds <- function(work) {
  times <- numeric()
  while (length(times) < 2L || (length(times) < 20L && sum(times) < 1)) {
    start <- Sys.time()
    work()
    times <- c(times, as.double(Sys.time() - start, units = "secs"))
  }
  min(times)
}

# Halves of 26 bits multiply exactly, and sum() adds in extended precision where the CPU has it.
accurate_dot <- function(x, y) {
  high <- function(v) (2^27 + 1) * v - ((2^27 + 1) * v - v)
  xh <- high(x)
  yh <- high(y)
  sum(c(xh * yh, xh * (y - yh), (x - xh) * yh, (x - xh) * (y - yh)))
}

# The largest error in some of the nonzero entries of a %*% b, relative to |a| |b|.
product_error <- function(product, a, b) {
  set.seed(1)
  entries <- arrayInd(sample(which(product != 0), 300L), dim(product))
  max(apply(entries, 1L, function(at) {
    x <- a[at[[1L]], ]
    y <- b[, at[[2L]]]
    abs(product[at[[1L]], at[[2L]]] - accurate_dot(x, y)) / sum(abs(x * y))
  }))
}

report <- function(who, work, flops, a, b) {
  time <- seconds(work)
  cat(sprintf(
    "  %-7s %10.2f ms %10.1f GFLOP/s   error %.1e\n",
    who, 1e3 * time, flops / time / 1e9, product_error(as.matrix(work()), a, b)
  ))
}

on_device <- function(multiply, ...) {
  operands <- lapply(list(...), vclMatrix, type = type)
  function() {
    launched <- gpuStats()$launched
    product <- do.call(multiply, operands)
    synchronize(product)
    stopifnot("the product must run on the device" = gpuStats()$launched > launched)
    product
  }
}

data("KNex", package = "Matrix")
invisible(loadNamespace("Matrix"))
x <- as.matrix(KNex$mm)
cat(sprintf("\nX is Koenker and Ng's design matrix, %d x %d\n", nrow(x), ncol(x)))

# On a CPU the cost model would send nothing to the device.
cat("\nwith_gpu(MASS::ginv(X), min_size = 1e4)\n")
offloaded_ginv <- function() with_gpu(MASS::ginv(x), min_size = 1e4)[1L, ]
plain_ginv <- function() MASS::ginv(x)[1L, ]
launched <- gpuStats()$launched
cat(sprintf(
  "  %-7s %10.2f ms\n", c("gpuR", "base R"), 1e3 * c(seconds(offloaded_ginv), seconds(plain_ginv))
), sep = "")
cat(sprintf(
  "  It launched %d kernels. The first rows differ by %.1e.\n",
  gpuStats()$launched - launched, max(abs(offloaded_ginv() - plain_ginv()))
))

cat("\ncrossprod(X)\n")
report("gpuR", on_device(crossprod, x), nrow(x) * ncol(x)^2, t(x), x)
report("base R", function() crossprod(x), nrow(x) * ncol(x)^2, t(x), x)

least_squares <- function(x, y) solve(crossprod(x)[], crossprod(x, y)[])
expected <- least_squares(x, KNex$y)
difference <- least_squares(vclMatrix(x, type = type), KNex$y) - expected
cat(sprintf(
  "  The least-squares coefficients differ from base R's by %.1e, relative to the largest.\n",
  max(abs(difference)) / max(abs(expected))
))

n <- if (deviceType() == "gpu") 4096L else 2048L
set.seed(1)
a <- matrix(rnorm(n * n), n)
b <- matrix(rnorm(n * n), n)
cat(sprintf("\nA %%*%% B, %d x %d\n", n, n))
report("gpuR", on_device(`%*%`, a, b), 2 * n^3, a, b)

# With the reference BLAS the whole product would take minutes.
columns <- if (seconds(function() a %*% b[, 1:32]) * n / 32 > 10) 128L else n
part <- b[, seq_len(columns)]
report("base R", function() a %*% part, 2 * n^2 * columns, a, part)
if (columns < n) cat(sprintf("  Base R computed only %d of the columns.\n", columns))
