skip_without_double()

program <- c(
  "#define ID get_global_id(0)",
  "kernel void axpy(double a, global const double* x, global double* y) { y[ID] += a * x[ID]; }",
  "kernel void reverse(constant float* x, global float* y) {",
  "  y[ID] = x[get_global_size(0) - 1 - ID];",
  "}",
  "kernel void both(global int* x, global int* y) { x[ID] += 1; y[ID] += 10; }",
  "kernel void write_index(global int* x) {",
  "  const size_t j = get_global_id(1) + get_global_size(1) * get_global_id(2);",
  "  x[ID + get_global_size(0) * j] = 100 * ID + j;",
  "}",
  "kernel void multiply_by_i(double2 by, global double2* z) {",
  "  z[ID] = (double2)(by.x * z[ID].x - by.y * z[ID].y, by.x * z[ID].y + by.y * z[ID].x);",
  "}",
  "kernel void echo(char a, ushort b, int c, uint d, long e, ulong f, float g, float3 h,",
  "                 global double* out) {",
  "  out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = e; out[5] = f; out[6] = g;",
  "  out[7] = h.x; out[8] = h.y; out[9] = h.z;",
  "}",
  "kernel __attribute__((reqd_work_group_size(4, 1, 1)))",
  "void flip(global float4* x, local float4* scratch) {",
  "  scratch[get_local_id(0)] = x[ID];",
  "  barrier(CLK_LOCAL_MEM_FENCE);",
  "  x[ID] = scratch[3 - get_local_id(0)].wzyx;",
  "}",
  "kernel void idle(global const long* x) {}",
  "kernel void nothing(int unused) {}"
)
axpy <- gpuKernel(program, "axpy")
start <- as.double(1:120)

test_that("a kernel runs on vectors and column-major matrices, and keeps their attributes", {
  a <- matrix(start, 8, dimnames = list(letters[1:8], NULL))
  for (make in list(vclMatrix, gpuMatrix)) {
    y <- make(a)
    expect_invisible(axpy(2, make(a) + 1, y))
    expect_identical(y[], a + 2 * (a + 1))
  }
  x <- vclMatrix(0L, 3, 4)
  gpuKernel(program, "write_index")(x, global = c(3, 2, 2), local = c(1, 2, 1))
  expect_identical(x[], outer(100L * 0:2, 0:3, "+"))
  expect_output(print(axpy), "axpy(double a, global const double* x, global double*", fixed = TRUE)
  expect_null(axpy(1, numeric(), vclVector(numeric())))
  expect_null(gpuKernel(program, "nothing")(0L, global = 1))
})

test_that("arguments match by name, and base R inputs are converted", {
  y <- vclVector(start)
  axpy(y = y, 1:120, a = TRUE)
  expect_identical(y[], 2 * start)
  single <- vclVector(start, type = "float")
  gpuKernel(program, "reverse")(start, single)
  expect_identical(single[], rev(start))
  z <- vclVector(c(1i, 2))
  gpuKernel(program, "multiply_by_i")(1i, z)
  expect_identical(z[], c(-1, 2i))
})

test_that("scalars take the type of their parameter, or raise an error", {
  echo <- gpuKernel(program, "echo")
  out <- vclVector(numeric(10))
  valid <- list(-128, 65535L, NA, 2^32 - 1, -2^62, 2^63, 0.1, 1:3)
  do.call(echo, c(valid, list(out, global = 1)))
  expect_identical(out[], c(-128, 65535, -2^31, 2^32 - 1, -2^62, 2^63, round_to_float(0.1), 1:3))
  invalid <- list(128, -1, 1.5, NA, Inf, 2^64, 1i, letters[1:3])
  for (k in seq_along(invalid)) {
    arguments <- c(replace(valid, k, invalid[k]), list(out, global = 1))
    expect_error(
      do.call(echo, arguments), paste0(" ", letters[k], "' of"), class = "gpuR_type_error"
    )
  }
})

test_that("an output changes under each of its names, and nothing derived from it does", {
  y <- vclVector(start, type = "double")
  alias <- y
  derived <- list(y + 0, rev(y), vclVector(y), stats::setNames(y, start), replace(y, 1, 1))
  expect_identical(y[[3]] + sum(stats::pgamma(y, 1)) * 0, 3)
  axpy(1, start, y)
  expect_identical(alias[], 2 * start)
  expect_identical(stats::pgamma(y, 1)[], pgamma(2 * start, 1))
  for (copy in derived) expect_identical(sort(unname(copy[])), start)

  labelled <- y
  attr(labelled, "label") <- "another object"
  axpy(1, start, labelled)
  expect_identical(as.vector(labelled), 3 * start)
  expect_identical(y[], 2 * start)

  loaded <- unserialize(serialize(y, NULL))
  axpy(1, start, loaded)
  expect_identical(loaded[], 3 * start)
})

test_that("an object that nothing shares is written in place", {
  x <- vclVector(start)
  y <- vclVector(start)
  axpy(1, x, y)
  before <- unlist(gpuStats())
  for (k in 1:5) axpy(1, x, y)
  deltas <- unlist(gpuStats()) - before
  expect_equal(unname(deltas[c("launched", "compiled", "uploaded", "downloaded")]), c(5, 0, 0, 0))
  expect_identical(y[], 7 * start)
})

test_that("an object may be passed twice", {
  x <- vclVector(start, type = "float")
  gpuKernel(program, "reverse")(x, x)
  expect_identical(x[], rev(start))
  both <- gpuKernel(program, "both")
  counts <- vclVector(1:4)
  flags <- vclVector(logical(4))
  both(counts, counts)
  both(counts, flags)
  expect_identical(counts[], 13:16)
  expect_identical(sum(flags), 4L)
})

test_that("an output that is a view, or has one, is written through", {
  x <- vclMatrix(start, 8, 15)
  expected <- x[]
  view <- block(x, 2, 5, 3, 4)
  axpy(1, view, view)
  expected[2:5, 3:4] <- 2 * expected[2:5, 3:4]
  expect_identical(x[], expected)
  axpy(1, expected, x)
  expect_identical(view[], 2 * expected[2:5, 3:4])

  both <- gpuKernel(program, "both")
  x <- vclMatrix(0L, 4, 2)
  both(block(x, 1, 2, 1, 2), block(x, 3, 4, 1, 2))
  expect_identical(x[], matrix(c(1L, 1L, 10L, 10L), 4, 2))
  expect_error(both(block(x, 1, 2, 1, 2), x), "overlap", class = "gpuR_argument_error")
  expect_error(both(block(x, 1, 4, 2, 2), block(x, 3, 4, 1, 2)), "overlap")
})

test_that("local memory and a required work-group size are honoured and checked", {
  flip <- gpuKernel(program, "flip")
  x <- vclVector(as.double(1:32), type = "float")
  flip(x, 4)
  expect_identical(x[], as.double(c(16:1, 32:17)))
  expect_error(flip(x, 4, local = 2), "requires work-groups of 4", class = "gpuR_shape_error")
  expect_error(flip(x, 1e9), "local memory", class = "gpuR_shape_error")
  expect_error(flip(x, 0), "positive whole", class = "gpuR_shape_error")
  expect_error(flip(x[1:6], 4), "multiple of 4", class = "gpuR_shape_error")
})

test_that("typedefs and macros are resolved", {
  scale <- gpuKernel(c(
    "#define OUT(T) global T*",
    "typedef float real; typedef const uint2 pair; typedef short small;",
    "typedef struct { float value; int at; } entry;",
    "kernel void scale(OUT(real) y, global pair* x, real a, small b, local entry* scratch) {",
    "  scratch->value = a * x->y;",
    "  y[0] = scratch->value + b;",
    "}"
  ))
  y <- vclVector(0, type = "float")
  scale(y, 3:4, 0.5, -7, 1)
  expect_identical(y[], -5)
  expect_error(scale(vclVector(0), 3:4, 1, 1, 1), "float elements", class = "gpuR_type_error")
  expect_error(scale(y, 3:4, 1, 2^15, 1), class = "gpuR_type_error")
  expect_error(scale(y, 3:5, 1, 1, 1), class = "gpuR_shape_error")
  expect_error(gpuKernel("kernel void k(global void* p) {}"), "void", class = "gpuR_type_error")
})

test_that("a change to an included file is seen", {
  header <- normalizePath(withr::local_tempfile(fileext = ".h", lines = ""), "/")
  lines <- c(paste0("#include \"", header, "\""), "kernel void k(global T* x) { x[0] = 2; }")
  for (type in real_types) {
    writeLines(paste("typedef", type, "T;"), header)
    x <- vclVector(0, type = type)
    gpuKernel(lines)(x)
    expect_identical(x[], 2)
  }
})

test_that("invalid arguments and work sizes are errors that change nothing", {
  y <- vclVector(start)
  expect_rejected <- function(code, class, pattern) {
    expect_error(code, pattern, class = paste0("gpuR_", class, "_error"))
  }
  expect_rejected(axpy(1, y), "argument", "takes 3 arguments, not 2")
  expect_rejected(axpy(1, y, z = y), "argument", "no parameter 'z'")
  expect_rejected(axpy(1, y = y, y = y), "argument", "two values for 'y'")
  expect_rejected(axpy(1, y, start), "type", "is an output")
  expect_rejected(axpy(1, vclVector(1:120), y), "type", "takes double elements, not integer")
  expect_rejected(axpy(1, y * 1i, y), "type", "not dcomplex")
  expect_rejected(axpy(1, factor(start), y), "type", "'factor'")
  expect_rejected(axpy(NULL, y, y), "type", "'NULL'")
  expect_rejected(axpy(y, y, y), "shape", "takes 1 number, not 120")
  expect_rejected(gpuKernel(program, "idle")(1:2, global = 1), "type", "can take no array")
  expect_rejected(gpuKernel(program, "nothing")(0L), "argument", "give 'global'")
  for (size in list(-1, 1.5, NA, NA_integer_, Inf, "a", 1:4, numeric())) {
    expect_rejected(axpy(1, y, y, global = size), "argument", "invalid 'global'")
  }
  expect_rejected(axpy(1, y, y, local = 16), "shape", "Round 120 up to 128")
  expect_rejected(axpy(1, y, y, local = 0), "shape", "at least one item")
  expect_rejected(axpy(1, y, y, local = c(1, 1)), "shape", "same number of dimensions")
  expect_rejected(axpy(1, y, y, global = 2^20, local = 2^20), "shape", "items in a work-group")
  expect_rejected(axpy(1, y, y, global = rep(2^40, 3)), "shape", "work-groups")
  expect_identical(y[], start)
})

test_that("a source that cannot be used reports why, with the user's line numbers", {
  broken <- c("// one", "kernel void k(global int* x) {", "  x[0] = unknown;", "}")
  error <- expect_error(gpuKernel(broken), class = "gpuR_build_error")
  expect_match(conditionMessage(error), "[:( ]3[:)][^\n]*unknown[^;]")
  expect_match(conditionMessage(error), "3:   x[0] = unknown;", fixed = TRUE)
  expect_error(gpuKernel(program), "axpy", class = "gpuR_argument_error")
  expect_error(gpuKernel(program, "axp"), "\"axp\"", class = "gpuR_argument_error")
  expect_error(gpuKernel("my kernels.cl"), "readLines", class = "gpuR_argument_error")
  expect_error(gpuKernel("// kernel void k() {}"), "no kernel", class = "gpuR_argument_error")
  expect_error(gpuKernel(NA_character_), class = "gpuR_argument_error")
})

test_that("a saved kernel runs in another session, where the driver has cached its program", {
  file <- withr::local_tempfile()
  saveRDS(axpy, file)
  output <- run_in_subprocess({
    y <- gpuR::vclVector(as.double(1:120))
    readRDS(.(file))(2, 1:120, y)
    cat(as.vector(y)[120])
  })
  expect_identical(output, "360")
})
