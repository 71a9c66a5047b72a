# Sparse products and iterative solvers. sparse.py builds the same matrices.
loadNamespace("Matrix")
divisor <- if (is_gpu()) 1 else 64

# An n x n matrix with entries at these 0-based rows and columns, and on its diagonal. Its indices
# are sorted on the device, since Matrix would take longer than all the timings.
make_sparse <- function(rows, cols, n, diagonal) {
  keys <- sort(c(rows * n + cols, (cumsum(vclVector(1, n)) - 1) * (n + 1)))
  keys <- keys[c(vclVector(TRUE), diff(keys) > 0)]
  rows <- keys %/% n
  cols <- keys - rows * n
  gpuSparse(new(
    "dgRMatrix",
    Dim = as.integer(c(n, n)), p = c(0L, which(diff(rows) > 0), length(keys)),
    j = as.integer(cols), x = as.vector(ifelse(rows == cols, diagonal, -1))
  ))
}

# The Laplacian of a grid with `side` points along each axis.
make_stencil <- function(side, axes) {
  n <- side^axes
  points <- cumsum(vclVector(1, n)) - 1
  steps <- side^(seq_len(axes) - 1)
  lower <- lapply(steps, function(step) points[points %/% step %% side < side - 1])
  upper <- do.call(c, Map(`+`, lower, steps))
  lower <- do.call(c, lower)
  make_sparse(c(lower, upper), c(upper, lower), n, 2 * axes)
}

# Both endpoints of an edge follow a power law, whose hubs are scattered among the vertex indices.
make_power_law <- function(n, edges) {
  draw_endpoints <- function() (floor(n * gpuRunif(edges)^4) * 1000003) %% n
  make_sparse(draw_endpoints(), draw_endpoints(), n, 1)
}

get_targets <- function(...) if (is_gpu()) c(...)
measure_products <- function(name, a, targets = NULL) {
  x <- gpuRnorm(ncol(a), type = typeof(a))
  gc() # so that measure_case() counts only the garbage of the results
  measure_case(paste0("A %*% x, ", name), a %*% x, targets)
  measure_case(paste0("crossprod(A, x), ", name), crossprod(a, x))
  x <- make_random_matrix(ncol(a), 16, typeof(a))
  measure_case(paste0("A %*% 16 columns, ", name), a %*% x)
}
measure_products(
  "stencil, 5e7", make_stencil(round(193 / divisor^(1 / 3)), 3), get_targets(cuSPARSE = 0.9)
)
measure_products(
  "power law, 5e7", make_power_law(4e6 / divisor, 4.7e7 / divisor), get_targets(cuSPARSE = 0.9)
)
measure_products("1000 to a row, 5e7", local({
  draw_endpoints <- function() floor(5e4 * gpuRunif(5e7 / divisor))
  make_sparse(draw_endpoints(), draw_endpoints(), 5e4, 1)
}))

poisson <- make_stencil(1000 / sqrt(divisor), 2)
b <- gpuRnorm(nrow(poisson))
run_solver <- function(solver, ...) suppressWarnings(solver(poisson, b, tol = 0, ...))
measure_case("CG, 1e6 rows, 300 iterations", run_solver(gpuCG, maxit = 300), get_targets(CuPy = 2))
measure_case("GMRES(30), 1e6 rows, 90 iterations", run_solver(gpuGMRES, maxit = 90))

grid <- as(make_stencil(10, 2), "CsparseMatrix")
b <- matrix(stats::rnorm(100 * ceiling(1e4 / divisor)), 100)
for (kind in c("symmetric", "general")) {
  template <- if (kind == "symmetric") Matrix::forceSymmetric(grid) else grid
  # Each system has its own slots, as if it had been assembled separately.
  systems <- lapply(seq_len(ncol(b)), function(k) {
    attr(template, "x") <- template@x + (template@x > 0) * stats::runif(length(template@x))
    attr(template, "i") <- template@i + 0L
    attr(template, "p") <- template@p + 0L
    template
  })
  case <- paste0("CG, 1e4 ", kind, " systems of order 100")
  measure_case(case, gpuCG(systems, b), get_targets(Matrix = 100))
  # Matrix caches a factorisation in its operand, so its loop is timed once.
  solve_one <- Matrix::solve
  solve_one(template, b[, 1L])
  seconds <- system.time(for (k in seq_along(systems)) solve_one(systems[[k]], b[, k]))[[3L]]
  record_row("peers", case, peer = "Matrix", peer_seconds = seconds)
}
