# A relationship matrix from a PLINK .bed file, beside reading that file and discarding its blocks.
# The name of the case reports how much the peak of the process's host memory has grown.
sample_count <- if (is_gpu()) 2e4 else 400
variant_count <- 1000 * ceiling(200 * get_scale(0.05))
column_bytes <- sample_count / 4
header <- as.raw(c(0x6c, 0x1b, 0x01))

# Column k holds the four genotypes of the byte k - 1.
decoded <- matrix(c(2L, NA, 1L, 0L)[outer(4^(0:3), 0:255, function(a, b) b %/% a %% 4) + 1], 4)

write_genotypes <- function(path) {
  connection <- file(path, "wb")
  on.exit(close(connection))
  writeBin(header, connection)
  weights <- 0.02^colSums(is.na(decoded))
  bytes <- as.raw(sample.int(256, 1000 * column_bytes, TRUE, weights) - 1L)
  for (block in seq_len(variant_count / 1000)) writeBin(bytes, connection)
}

.S3method("dim", "BedFile", function(x) c(sample_count, variant_count))
.S3method("dimnames", "BedFile", function(x) NULL)
.S3method("[", "BedFile", function(x, i, j) {
  connection <- file(x$path, "rb")
  on.exit(close(connection))
  seek(connection, length(header) + (min(j) - 1) * column_bytes)
  bytes <- readBin(connection, "raw", (max(j) - min(j) + 1) * column_bytes)
  block <- decoded[, as.integer(bytes) + 1L]
  dim(block) <- c(sample_count, length(block) / sample_count)
  if (identical(i, seq_len(sample_count)) && identical(j, min(j):max(j))) {
    return(block)
  }
  block[i, j - min(j) + 1L]
})

compute_relationships <- function(genotypes) {
  z <- scale(gpuMatrix(genotypes))
  z[is.na(z)] <- 0
  tcrossprod(z) / ncol(z)
}

read_every_block <- function(genotypes) {
  variants <- seq_len(variant_count)
  for (j in split(variants, (variants - 1L) %/% (2^24 %/% sample_count))) {
    genotypes[seq_len(sample_count), j]
  }
}

get_peak_gigabytes <- function() {
  status <- if (file.exists("/proc/self/status")) readLines("/proc/self/status")
  as.double(gsub("\\D", "", grep("^VmHWM", status, value = TRUE)))[1L] / 1e6
}

genotypes <- structure(list(path = tempfile(fileext = ".bed")), class = "BedFile")
write_genotypes(genotypes$path)
synchronize(gpuRnorm(1))
initial_peak <- get_peak_gigabytes()
seconds <- system.time(synchronize(compute_relationships(genotypes)))[["elapsed"]]
case <- sprintf(
  "relationship matrix, %d x %d, first call, %.1f GB of host memory", sample_count, variant_count,
  get_peak_gigabytes() - initial_peak
)
record_case(case, seconds, c("reading the file" = 0.67))
measure_peer_once(case, "reading the file", read_every_block(genotypes))
unlink(genotypes$path)
