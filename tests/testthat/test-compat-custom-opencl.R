skip_without_device()

local_kernel_file <- function(content, name = "mine.cl", frame = parent.frame()) {
  path <- file.path(withr::local_tempdir(.local_envir = frame), name)
  if (is.raw(content)) writeBin(content, path) else writeLines(content, path)
  path
}

saxpy_lines <- c(
  "__kernel void SAXPY(float a, __global float* y, __global float* x) {",
  "  const int i = get_global_id(0);",
  "  y[i] += a * x[i];",
  "  x[i] = -1;",
  "}"
)
saxpy_args <- setup_opencl(
  c(x = "vclVector", y = "gpuVector", a = "scalar"), c("IN", "OUT", "IN"), rep(list("SAXPY"), 3)
)

test_that("setup_opencl() returns a row for each argument", {
  queues <- list(c("f", "g"), "f")
  expect_identical(
    setup_opencl(c("vclMatrix", "scalar"), c("INOUT", "IN"), queues, list("A", "n")),
    data.frame(
      object = c("vclMatrix", "scalar"), intents = c("INOUT", "IN"), queues = c("f,g", "f"),
      map = c("A", "n")
    )
  )
  expect_rejected <- function(code, pattern) {
    expect_error(code, pattern, class = "gpuR_argument_error")
  }
  expect_rejected(setup_opencl("scalar", "IN", list("f")), "kernel_maps")
  expect_rejected(setup_opencl("matrix", "IN", list("f"), "A"), "not \"matrix\"")
  expect_rejected(setup_opencl("scalar", "in", list("f"), "A"), "'intents'")
  expect_rejected(setup_opencl("scalar", "IN", list("f", "g"), "A"), "'queues'")
  expect_rejected(
    setup_opencl(c(a = "scalar", a = "scalar"), c("IN", "IN"), list("f", "f")), "two objects"
  )
})

test_that("the function is returned and defined, and needs no bounds check on vectors", {
  skip_without_double()
  launcher <- expect_invisible(
    custom_opencl(local_kernel_file(saxpy_lines, "saxpy.cl"), saxpy_args, "float")
  )
  expect_identical(get("saxpy", inherits = FALSE), launcher)
  expect_false(exists("saxpy", globalenv(), inherits = FALSE))
  expect_named(formals(launcher), c("ptrx_", "ptry_", "a_"))
  for (count in c(0, 1, 1000, 1024, 5001)) {
    values <- as.double(seq_len(count))
    x <- vclVector(values, type = "float")
    y <- gpuVector(values, type = "float")
    snapshot <- y + 0
    expect_null(expect_invisible(launcher(x, y, 2)))
    launcher(x, y, 1L)
    expect_identical(list(x[], y[], snapshot[]), list(values, 4 * values, values))
  }
  launcher(c(1, 2), y, 1)
  expect_identical(y[], 4 * values + c(1, 2, numeric(count - 2)))
  expect_error(launcher(x, vclVector(values), 1), "not double", class = "gpuR_type_error")
  expect_error(launcher(matrix(1), y, 1), "'x' must be a vclVector", class = "gpuR_type_error")
  expect_error(launcher(x, values, 1), "is an output", class = "gpuR_type_error")
  expect_error(launcher(x, y, 1:2), class = "gpuR_shape_error")
})

test_that("the example multiplies matrices whose padded sizes differ", {
  set.seed(1)
  cl_args <- setup_opencl(
    rep("gpuMatrix", 3), c("IN", "IN", "OUT"), rep("iMatMult", 3), LETTERS[1:3]
  )
  gemm <- custom_opencl(system.file("CL", "basic_gemm.cl", package = "gpuR"), cl_args, "integer")
  for (shape in list(c(3, 130, 5), c(129, 2, 128), c(1, 1, 1), c(0, 2, 2), c(2, 0, 2))) {
    a <- make_random_values("integer", shape[1], shape[2])
    b <- make_random_values("integer", shape[2], shape[3])
    product <- gpuMatrix(matrix(1L, shape[1], shape[3]))
    gemm(gpuMatrix(a), t(gpuMatrix(t(b))), product)
    expect_equal(product[], a %*% b, tolerance = 0)
  }
  parent <- vclMatrix(1:16, 4, 4)
  expected <- parent[]
  view <- block(parent, 2, 3, 3, 4)
  gemm(view, view, view)
  expected[2:3, 3:4] <- expected[2:3, 3:4] %*% expected[2:3, 3:4]
  expect_equal(parent[], expected, tolerance = 0)
})

test_that("kernels run in file order, in their own dimensions, on zero-padded rows", {
  skip_without_double()
  path <- local_kernel_file(c(
    "/* __kernel void old(__global double* gone) { get_global_id(2); } */",
    "#if 0", "__kernel void unused(int nothing) { }", "#endif",
    "__kernel void shift(__global double* M, uint M_internal_size2, int M_size1, int M_size2,",
    "                    double by) {",
    "  const int i = get_global_id(0), j = get_global_id(1);",
    "  if (i < M_size1 && j < M_size2) { M[i * M_internal_size2 + j] += by; }",
    "}",
    "__kernel void add_rows(__global const double* M, __global double* v, int M_internal_size2,",
    "                       int v_size) { // not get_global_id(1) }",
    "  if (get_global_id(0) >= v_size) return;",
    "  for (int j = 0; j < M_internal_size2; ++j)",
    "    v[get_global_id(0)] += M[get_global_id(0) * M_internal_size2 + j];",
    "}",
    "kernel void describe(global double* facts, global double* v, int M_internal_size1,",
    "                     int M_internal_size2) {",
    "  facts[0] += M_internal_size1; facts[1] += M_internal_size2; facts[2] = v[2];",
    "}"
  ))
  cl_args <- setup_opencl(
    c(M = "vclMatrix", v = "vclVector", by = "scalar", facts = "vclVector"),
    c("INOUT", "OUT", "IN", "OUT"),
    list(c("shift", "add_rows"), c("add_rows", "describe"), "shift", "describe")
  )
  a <- matrix(as.double(1:390), 3, dimnames = list(letters[1:3], NULL))
  M <- vclMatrix(a)
  v <- vclVector(numeric(3))
  facts <- vclVector(numeric(3))
  launcher <- custom_opencl(path, cl_args, "double")
  expect_identical(measure_counter_delta("downloaded", launcher(M, v, 0.5, facts)), 0)
  expect_identical(M[], a + 0.5)
  expect_identical(v[], unname(rowSums(a + 0.5)))
  expect_identical(facts[], c(128, 256, sum(a[3, ] + 0.5)))
})

test_that("kernel files load with any line ending, a BOM, Latin-1 comments and any name", {
  encode_source <- function(line_ending, prefix = NULL) {
    c(prefix, charToRaw(paste(saxpy_lines, collapse = line_ending)))
  }
  latin1 <- c(charToRaw("// caf"), as.raw(c(0xe9, 0x0a)))
  files <- list(
    "my kernel (1).CL" = encode_source("\r\n"), "2.v2.cl" = encode_source("\r"),
    "if" = encode_source("\r\n", as.raw(c(0xef, 0xbb, 0xbf))),
    "it's.cl.txt" = encode_source("\n", latin1)
  )
  for (name in names(files)) {
    custom_opencl(local_kernel_file(files[[name]], name), saxpy_args, "float")
    y <- gpuVector(1, type = "float")
    get(tools::file_path_sans_ext(name))(3, y, 2)
    expect_identical(y[], 7)
  }
  utf16_bytes <- iconv(saxpy_lines[1L], "UTF-8", "UTF-16", toRaw = TRUE)[[1L]]
  expect_error(custom_opencl(local_kernel_file(utf16_bytes), saxpy_args, "float"), "UTF-16")
})

test_that("custom_opencl() rejects a file that does not match cl_args", {
  path <- local_kernel_file(saxpy_lines)
  expect_rejected <- function(code, pattern, class = "gpuR_argument_error") {
    expect_error(code, pattern, class = class)
  }
  replace_column <- function(column, value) replace(saxpy_args, column, list(value))
  expect_rejected(custom_opencl(dirname(path), saxpy_args, "float"), "no readable file")
  expect_rejected(custom_opencl(path, list(), "float"), "setup_opencl")
  expect_rejected(custom_opencl(path, saxpy_args, "single"), "'type'")
  expect_rejected(
    custom_opencl(path, replace_column("queues", "saxpy"), "float"), "names saxpy, but"
  )
  expect_rejected(custom_opencl(path, saxpy_args[1:2, ], "float"), "'float a' in SAXPY.*x_size")
  expect_rejected(custom_opencl(path, saxpy_args, "double"), "type \"double\"", "gpuR_type_error")
  expect_rejected(
    custom_opencl(path, replace_column("object", "scalar"), "float"), "a scalar", "gpuR_type_error"
  )
  path_3d <- local_kernel_file(sub("(0)", "(2)", saxpy_lines, fixed = TRUE))
  expect_rejected(custom_opencl(path_3d, saxpy_args, "float"), "three dimensions")
  expect_rejected(custom_opencl(local_kernel_file(raw()), saxpy_args, "float"), "no kernel")
  expect_false(exists("mine", inherits = FALSE))
})
