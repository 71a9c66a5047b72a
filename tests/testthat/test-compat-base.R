# The class and slots of a gpuR object do not leak into the results of base R's functions.

host_values <- list(
  x = c(a = 1, b = 2, c = 7, d = 4), i = 1:12,
  m = matrix(1:4, 2, dimnames = list(row = c("a", "b"), NULL))
)

# The order of the search path varies between test processes, so each side has its own.
copy_exports <- function(package, parent) {
  exports <- mget(getNamespaceExports(package), asNamespace(package), inherits = TRUE)
  list2env(exports, parent = parent)
}
unmasked <- copy_exports("utils", asNamespace("stats"))
masked <- copy_exports("gpuR", unmasked)

# Expects each call to produce the same value and output with gpuR objects as in base R.
expect_same_as_host <- function(calls) {
  device_values <- lapply(host_values, as_device, NULL, "vcl")
  for (call in calls) {
    run <- function(values, env) {
      list(capture.output(value <- eval(call, values, env)), value, capture.output(value))
    }
    actual <- run(device_values, masked)
    expected <- run(host_values, unmasked)
    expect_true(identical(actual, expected), label = deparse1(call))
  }
}

test_that("a new class replaces the slots too", {
  expect_same_as_host(expression(
    unclass(x), unclass(m), `class<-`(x, "foo"), `class<-`(m, c("foo", "bar")), `class<-`(x, NULL),
    `oldClass<-`(x, "foo"), structure(m, class = "foo", unit = "cm"), dput(`class<-`(x, "foo")),
    base::dput(structure(x, class = "foo")), dput(base::structure(x, class = "foo")),
    as.difftime(x, units = "mins"), noquote(x), as.hexmode(i), as.octmode(i), as.table(m),
    as.Date(x, origin = "2020-01-01"), as.POSIXct(x, "UTC", origin = "2020-01-01"),
    as.POSIXlt(x, "UTC", origin = "2020-01-01"), symnum(m > 1), encodeString(m),
    marginSums(m, 1), marginSums(m, "row"), marginSums(m), margin.table(m, 1:2),
    data.frame(marginSums(m, 1)), unname(data.frame(base::marginSums(m, 2)))
  ))
})

test_that("replacing the attributes clears the S4 flag", {
  expect_same_as_host(expression(
    `attributes<-`(m, NULL), `attributes<-`(x, list(dim = c(2L, 2L))),
    `class<-`(`attributes<-`(i[1:3], list(Size = 3L)), "dist"),
    `mostattributes<-`(x, list(unit = "cm", class = "foo")), effects(lm(x ~ i[1:4]))
  ))
  x <- vclVector(c(1, 2))
  attributes(x)$unit <- "cm"
  expect_s4_class(x, "dvclVector")
})

test_that("a gpuR class keeps its slots, and unclass() downloads nothing", {
  x <- vclVector(as.double(1:100))
  expect_identical(measure_counter_delta("downloaded", unclassed <- gpuR::unclass(x)), 0)
  expect_identical(unclassed, as.double(1:100))
  class(x) <- class(x)
  for (object in list(x, structure(x, unit = "cm"), structure(x, class = class(x)))) {
    expect_true(validObject(object))
    expect_identical(object@.context_index, currentContext())
  }
})

test_that("a value with an S3 class set by base R is treated as an operand of that class", {
  labelled <- base::structure(vclVector(c(1, 2)), class = "foo")
  expect_identical(as.double(vclVector(c(1, 2)) + labelled), c(2, 4))
})

test_that("the masks do not copy a host vector", {
  skip_if_not(capabilities("profmem"))
  set_classes <- function() {
    x <- numeric(100)
    tracemem(x)
    class(x) <- "foo"
    oldClass(x) <- "bar"
    untracemem(x)
  }
  expect_silent(set_classes())
})

test_that("functions that reject or misinterpret an S4 object receive the values", {
  expect_same_as_host(expression(
    is.vector(x), is.vector(m), is.vector(i, "integer"), is.vector(x, "list"), writeBin(i, raw()),
    identical(i, 1:12), identical(1:12, i), identical(i, 12:1), identical(list(1:12), list(i)),
    identical(i, 1:2), unclass(poly(x, 2)), PP.test(i^2 %% 7),
    length(unique(list(i, 1:12, x))), duplicated(list(1:12, i)), anyDuplicated(list(1:12, i)),
    all.equal(list(1:12), list(i)), all.equal(list(a = 2:13), list(a = i)),
    stack(`$<-`(data.frame(a = 1:4, b = 0), "x", x), select = -b)
  ))
  make_htest <- function(x) {
    structure(list(estimate = x, method = "a", data.name = "x"), class = "htest")
  }
  expect_identical(
    capture.output(make_htest(vclVector(1:99))), capture.output(make_htest(1:99))
  )
})

test_that("rapply() selects by the class of the values, and passes the gpuR object", {
  for (classes in list("numeric", "integer", "matrix", c("character", "numeric"), "ANY")) {
    for (how in c("unlist", "replace", "list")) {
      run <- function(values) rapply(list(values, s = "a"), length, classes, -1L, how)
      device_values <- lapply(host_values, as_device, NULL, "vcl")
      expect_true(gpuR::identical(run(device_values), run(host_values)))
    }
  }
  doubled <- rapply(list(a = vclVector(c(1, 2))), function(x) x * 2, "numeric", how = "replace")
  expect_s4_class(doubled$a, "dvclVector")
  expect_identical(doubled$a[], c(2, 4))
})

test_that("deparsed objects can be read back", {
  expect_same_as_host(expression(
    dput(x), dput(list(m, list(i))), deparse(m), dput(x, control = "hexNumeric"),
    dump(c("x", "m"), "")
  ))
  fresh <- vclMatrix(host_values$m)
  loaded <- unserialize(serialize(fresh, NULL))
  expect_identical(sum(loaded), 10L)
  expect_true(identical(loaded, fresh))
  for (x in list(fresh, loaded)) {
    restored <- eval(parse(text = base::deparse(x)))
    expect_s4_class(restored, "ivclMatrix")
    expect_identical((restored + 1L)[], host_values$m + 1L)
  }
})

test_that("objects that version 3.0.0 saved are valid", {
  for (file in list.files(test_path("fixtures", "saved"), "rds$", full.names = TRUE)) {
    for (x in readRDS(file)) expect_true(validObject(x))
  }
})
