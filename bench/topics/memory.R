# Loops that create garbage, loaded objects, and matrices of four times the memory limit.

# `ratio` is the fraction of a loop's time that is not spent in garbage collection.
measure_loop <- function(case, code) {
  code <- substitute(code)
  env <- parent.frame()
  eval(code, env)
  gc.time(TRUE)
  gc_seconds <- gc.time()[3L]
  start <- proc.time()[[3L]]
  iterations <- 0
  while ((seconds <- proc.time()[[3L]] - start) < 1) {
    for (i in 1:10) eval(code, env)
    iterations <- iterations + 10
  }
  gc_seconds <- gc.time()[3L] - gc_seconds
  record_row("ours", case, seconds = seconds / iterations)
  record_row(
    "peers", case, peer = "less collection", peer_seconds = (seconds - gc_seconds) / iterations
  )
  record_row("targets", case, peer = "less collection", target = 0.9)
}

for (n in if (is_gpu()) c(256, 1024, 8192) else c(256, 1024)) {
  a <- gpuMatrix(make_random_matrix(n, n))
  measure_loop(paste("loop of a * 2, one element read,", n), (b <- a * 2)[1])
  if (n != 1024) next
  measure_loop(paste("loop of a %*% a, one element read,", n), (b <- a %*% a)[1])
  measure_loop(paste("loop of a * 2, with host copies,", n), .subset(b <- a * 2, 1))
}

# A loaded object, and one whose pointer base R has taken, are checked for writes at every use.
for (n in c(4, 128, 512, 2048, if (is_gpu()) 8192)) {
  a <- make_random_matrix(n, n)
  read_once <- deepcopy(a)
  base::colSums(read_once)
  objects <- list(loaded = unserialize(serialize(a, NULL)), "read once" = read_once)
  for (state in names(objects)) {
    b <- objects[[state]]
    case <- sprintf("sum(a * a), %s, %d", state, n)
    measure_case(case, sum(b * b), targets = c("new object" = 1 / 1.2))
    measure_peer(case, "new object", sum(a * a))
  }
}
rm(a, b, read_once, objects)

# The peer uploads as many bytes with no limit set, an eighth at a time, to buffers that are reused.
count <- if (is_gpu()) 2^29 else 2^24
host <- gpuRunif(count)[]
chunk <- gpuRunif(count / 8)[]
gpuRelease()
upload_times <- replicate(3, time_median(quote(vclVector(chunk)), environment()))
upload_seconds <- 8 * min(upload_times)
gpuRelease()
old_options <- options(gpuR.memory.limit = 8 * count / 4)
measure_stream <- function(case, code, target = NULL) {
  record_row("ours", case, seconds = time_median(substitute(code), parent.frame()))
  record_row("peers", case, peer = "upload", peer_seconds = upload_seconds)
  if (is_gpu() && !is.null(target)) record_row("targets", case, peer = "upload", target = target)
}
for (cols in if (is_gpu()) c(4096, 2048, 16, 256) else 16) {
  x <- gpuMatrix(host, ncol = cols)
  measure_stream(paste("streamed crossprod,", nrow(x), "x", cols), crossprod(x), 0.7)
}
weights <- stats::runif(cols)
measure_stream("streamed x %*% v", x %*% weights)
measure_stream("streamed cov", cov(x))
measure_stream("streamed colSums", colSums(x))
measure_stream("streamed sum((x - 1)^2)", sum((x - 1)^2))
measure_stream("streamed x * 2, to the host", x * 2)
x <- gpuMatrix(host, nrow = 256)
if (is_gpu()) measure_stream(paste("streamed tcrossprod, 256 x", ncol(x)), tcrossprod(x), 0.7)
options(old_options)
