# gpuLm() and gpuGlm() on a matrix that starts on the host, so each time includes its upload.
# lm.fit() runs once, and glm.fit() for only one iteration, which understates the ratio.
# GPUR_BENCH_NO_BASE skips them.
rows <- if (is_gpu()) 1e6 else 2e4
device_x <- cbind(1, make_random_matrix(rows, 255))
signal <- drop(device_x %*% rnorm(256, sd = 0.05))
x <- device_x[]
y <- (signal + gpuRnorm(rows))[]
event <- as.double(gpuRunif(rows) < plogis(signal))
name_case <- function(case) paste0(case, ", ", format(rows), " x 256")

measure_case(name_case("gpuLm"), gpuLm(x, y), c(`base R` = 30))
measure_case(name_case("gpuLm, qr = FALSE"), gpuLm(x, y, qr = FALSE))
measure_case(name_case("gpuLm, qr = FALSE, no upload"), gpuLm(device_x, y, qr = FALSE))
measure_case(name_case("gpuGlm, binomial"), gpuGlm(x, event, binomial), c(`base R` = 50))
measure_case(
  name_case("gpuGlm, qr = FALSE, no upload"), gpuGlm(device_x, event, binomial, qr = FALSE)
)

# Columns that are far from orthogonal need a second pass, and an aliased one needs Householder QR.
device_x <- device_x + 3
measure_case(name_case("gpuLm, correlated, no upload"), gpuLm(device_x, y))
device_x[, 100] <- device_x[, 2] - device_x[, 3]
measure_case(name_case("gpuLm, aliased, no upload"), gpuLm(device_x, y))

if (should_run_base_r()) {
  measure_peer_once(name_case("gpuLm"), "base R", lm.fit(x, y))
  measure_peer_once(name_case("gpuGlm, binomial"), "base R", suppressWarnings(
    glm.fit(x, event, family = binomial(), control = list(maxit = 1))
  ))
}
