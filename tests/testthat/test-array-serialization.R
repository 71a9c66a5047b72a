fixture_directory <- normalizePath(test_path("fixtures", "saved"))
saved_values <- source(file.path(fixture_directory, "values.R"))$value
saved_files <- list.files(fixture_directory, "rds$", full.names = TRUE)
parse_saved_type <- function(file) strsplit(basename(file), "-")[[1L]][2L]

# What fixtures/saved/make.R saves, as base R values.
make_expected_values <- function(type) {
  matrix <- saved_values[[type]]$matrix
  vector <- saved_values[[type]]$vector
  list(
    gpuMatrix = matrix, vclMatrix = matrix, gpuVector = vector, vclVector = vector,
    block = matrix[2:3, 2:4], slice = vector[5:10], empty = matrix[0, ]
  )
}
saved_families <- c(
  "gpuMatrix", "vclMatrix", "gpuVector", "vclVector", "vclMatrix", "gpuVector", "gpuMatrix"
)

# This also distinguishes 0 from -0.
expect_bitwise_equal <- function(actual, expected) {
  expect_identical(actual, expected)
  expect_true(identical(actual, expected, num.eq = FALSE))
}

# Describes the objects that `load` returns in a new process with the environment variables `env`.
load_in_subprocess <- function(load, env = character(), on_device = TRUE) {
  do.call(eval_in_subprocess, list(env = env, bquote({
    if (.(on_device)) setContext(nrow(listContexts()))
    describe_object <- function(x) {
      family <- Find(function(name) is(x, name), gpuR:::array_families)
      if (.(on_device)) x <- if (is.matrix(x)) t(t(x)) else drop(x)
      list(values = x[], type = typeof(x), family = family, device = gpuR:::cpp_get_device_name(x))
    }
    lapply(.(load), lapply, describe_object)
  })))
}

expect_intact <- function(loaded, type, on_device = TRUE) {
  get_field <- function(name) lapply(loaded, `[[`, name)
  expect_bitwise_equal(get_field("values"), make_expected_values(type))
  expect_identical(unique(unlist(get_field("type"))), type)
  expect_identical(unname(unlist(get_field("family"))), saved_families)
  expect_length(unlist(get_field("device")), if (on_device) length(loaded) else 0L)
}

test_that("every fixture loads on a machine with no device", {
  skip_on_os(c("mac", "windows"))
  expect_setequal(vapply(saved_files, parse_saved_type, ""), all_types)
  no_drivers <- c(OCL_ICD_VENDORS = withr::local_tempdir())
  read_fixtures <- bquote(lapply(.(saved_files), readRDS))
  loaded <- load_in_subprocess(read_fixtures, no_drivers, on_device = FALSE)
  for (k in seq_along(saved_files)) {
    expect_intact(loaded[[k]], parse_saved_type(saved_files[k]), FALSE)
  }
})

test_that("their values can be read without gpuR", {
  file <- grep("-float-format3", saved_files, value = TRUE)[1L]
  output <- run_in_subprocess({
    x <- readRDS(.(file))[[1L]]
    cat(.subset(x, 3), attr(x, "dim"), "gpuR" %in% loadedNamespaces())
  })
  expect_identical(output, "1.5 3 4 FALSE")
})

test_that("every serialization format and every fixture loads in a new process on another device", {
  skip_without_device()
  directory <- withr::local_tempdir()
  file.copy(file.path(fixture_directory, c("make.R", "values.R")), directory)
  run_in_subprocess({
    setwd(.(directory))
    source("make.R")
    objects <- lapply(names(saved_values), objects_of)
    for (format in 2:3) {
      save(objects, file = paste0(format, "-save.RData"), version = format)
      save.image(paste0(format, "-image.RData"), version = format)
      writeBin(serialize(objects, NULL, version = format), paste0(format, ".bytes"))
    }
  })
  rds_files <- c(saved_files, list.files(directory, "rds$", full.names = TRUE))
  loaded <- load_in_subprocess(env = c(POCL_DEVICES = "pthread pthread"), bquote({
    list_matching_files <- function(pattern) list.files(.(directory), pattern, full.names = TRUE)
    load_rdata <- function(file) {
      load(file)
      objects
    }
    read_serialized <- function(file) unserialize(readBin(file, "raw", file.size(file)))
    lists <- c(
      lapply(list_matching_files("RData$"), load_rdata),
      lapply(list_matching_files("bytes$"), read_serialized)
    )
    c(lapply(.(rds_files), readRDS), do.call(c, lists))
  }))
  types <- c(vapply(rds_files, parse_saved_type, ""), rep(names(saved_values), 6))
  expect_length(loaded, length(types))
  for (k in seq_along(types)) expect_intact(loaded[[k]], types[[k]])
})

test_that("a loaded object is uploaded once, and then launches as many kernels as a new one", {
  for (family in c(gpuMatrix, vclMatrix)) {
    original <- family(matrix(1:40000 / 4, 200), type = "float")
    loaded <- unserialize(serialize(original + 0, NULL))
    run_operations <- function(x) list(x + x, crossprod(x), t(x), colSums(x), x[1:150, ])
    expect_identical(measure_counter_delta("uploaded", run_operations(loaded)), 4 * 40000)
    expect_identical(measure_counter_delta("uploaded", run_operations(loaded)), 0)
    expect_identical(
      measure_counter_delta("launched", run_operations(loaded)),
      measure_counter_delta("launched", run_operations(original))
    )
    expect_identical(as_host(run_operations(loaded)), as_host(run_operations(original)))
  }
})

test_that("a view is saved as its values, and is not a view once loaded", {
  parent <- vclMatrix(1:10000, 100)
  bytes <- serialize(block(parent, 1L, 2L, 1L, 2L), NULL)
  expect_lt(length(bytes), 2000)
  view <- unserialize(bytes)
  view[1] <- 0L
  expect_identical(view[], matrix(c(0L, 2L, 101L, 102L), 2))
  expect_identical(parent[1], 1L)
})

test_that("objects that are lazy or exceed device memory are saved completely", {
  local_free_memory(2^18)
  values <- withr::with_seed(1, make_random_values("float", 1001, 270, special = 0.01))
  for (type in real_types) {
    large <- gpuMatrix(values, type = type)
    for (x in list(large, -(-large))) {
      loaded <- unserialize(serialize(x, NULL))
      expect_identical(list(class(loaded), typeof(t(loaded))), list(class(large), type))
      expect_identical(list(loaded[], t(loaded)[], t(x)[]), list(values, t(values), t(values)))
    }
  }
})
