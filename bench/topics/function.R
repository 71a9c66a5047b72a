# gpuFunction() against the same kernels written in OpenCL C. Those handle neither NA nor an
# iteration limit. They round a * b + c twice, as R does, so the counts are equal.
grid_size <- if (is_gpu()) 4096 else 256
n <- if (is_gpu()) 2^26 else 2^20

build_kernel <- function(type, source) {
  gpuKernel(c(paste("typedef", type, "T;"), "#pragma OPENCL FP_CONTRACT OFF", source))
}

compare_with_kernel <- function(case, translated, kernel, out, ...) {
  run <- function() kernel(out, ..., local = 256)
  run()
  stopifnot(max(abs(translated(...) - out)) <= if (is.integer(out)) 0 else 1e-3)
  measure_case(case, translated(...), c("by hand" = 0.9))
  measure_peer(case, "by hand", run())
}

mandelbrot_for <- gpuFunction(function(re, im, max_count) {
  x <- y <- 0
  for (i in seq_len(max_count)) {
    if (x * x + y * y > 4) {
      return(i - 1L)
    }
    new_x <- x * x - y * y + re
    y <- 2 * x * y + im
    x <- new_x
  }
  max_count
})
mandelbrot_while <- gpuFunction(function(re, im, max_count) {
  x <- y <- 0
  count <- 0L
  while (count < max_count && x * x + y * y <= 4) {
    new_x <- x * x - y * y + re
    y <- 2 * x * y + im
    x <- new_x
    count <- count + 1L
  }
  count
})
mandelbrot_source <- "
  kernel void mandelbrot(global int* out, global const T* res, global const T* ims,
                         int max_count) {
    const size_t i = get_global_id(0);
    const T re = res[i], im = ims[i];
    T x = 0, y = 0;
    int count = 0;
    while (count < max_count && x * x + y * y <= 4) {
      const T new_x = x * x - y * y + re;
      y = 2 * x * y + im;
      x = new_x;
      count++;
    }
    out[i] = count;
  }"

black_scholes <- gpuFunction(function(spot, strike, years, rate, sigma) {
  deviation <- sigma * sqrt(years)
  d1 <- (log(spot / strike) + (rate + sigma^2 / 2) * years) / deviation
  spot * pnorm(d1) - strike * exp(-rate * years) * pnorm(d1 - deviation)
})
black_scholes_source <- "
  T normal(T x) { return erfc(-x * (T)0.70710678118654752) / 2; }
  kernel void price(global T* out, global const T* spots, global const T* strikes,
                    global const T* terms, T rate, T sigma) {
    const size_t i = get_global_id(0);
    const T spot = spots[i], strike = strikes[i], years = terms[i];
    const T deviation = sigma * sqrt(years);
    const T d1 = (log(spot / strike) + (rate + sigma * sigma / 2) * years) / deviation;
    out[i] = spot * normal(d1) - strike * exp(-rate * years) * normal(d1 - deviation);
  }"

for (type in c("double", "float")) {
  ones <- vclVector(rep(1, grid_size), type = type)
  re <- outer(seq(-2, 0.6, length.out = grid_size), ones)
  im <- outer(ones, seq(-1.2, 1.2, length.out = grid_size))
  counts <- vclMatrix(0L, grid_size, grid_size)
  kernel <- build_kernel(type, mandelbrot_source)
  compare_with_kernel(
    paste("Mandelbrot, for,", type), mandelbrot_for, kernel, counts, re, im, 1000L
  )
  compare_with_kernel(
    paste("Mandelbrot, while,", type), mandelbrot_while, kernel, counts, re, im, 1000L
  )

  draw_lognormal <- function(centre) centre * exp(make_random_matrix(n, 1, type) / 4)
  inputs <- list(
    spot = draw_lognormal(100), strike = draw_lognormal(100), years = draw_lognormal(1)
  )
  do.call(synchronize, inputs)
  compare_with_kernel(
    paste("Black-Scholes,", type), black_scholes, build_kernel(type, black_scholes_source),
    draw_lognormal(1), inputs$spot, inputs$strike, inputs$years, 0.03, 0.25
  )
}
