capture_progress <- function(code, setting = 0) {
  withr::local_options(gpuR.progress = setting)
  paste(utils::capture.output(invisible(code), type = "message"), collapse = "\n")
}

run_steps <- function(label, total, step = function() NULL) {
  update_progress <- start_progress(label)
  update_progress(1, total)
  step()
}

test_that("a bar shows a fraction or a step count, and is erased at the end", {
  expect_match(capture_progress(run_steps("Work", 2)), "Work \\[={15} {15}\\] 50%, [0-9]+ s\r +\r$")
  expect_match(capture_progress(run_steps("Work", 0)), "Work \\[ *<=> *\\] step 1, ")
})

test_that("no bar appears before the delay, or if the option disables it", {
  for (setting in c(list(FALSE, 1e6), if (!interactive()) list(NULL))) {
    expect_identical(capture_progress(run_steps("Work", 2), setting), "")
  }
  expect_error(capture_progress(run_steps("Work", 2), "yes"), class = "gpuR_argument_error")
})

test_that("only the outermost loop has a bar, which an error ends", {
  output <- capture_progress({
    try(run_steps("Outer", 2, function() run_steps("Inner", 2, stop)), silent = TRUE)
    run_steps("Next", 2)
  })
  expect_match(output, "Outer .*\r +\r\rNext ")
  expect_false(grepl("Inner", output))
})

test_that("streaming, solvers and fits report their progress", {
  skip_without_device()
  a <- vclMatrix(diag(3) + 1, type = "float")
  expect_match(capture_progress(gpuCG(a, c(1, 2, 3))), "Iterating")
  expect_match(capture_progress(gpuCG(gpuSparse(a), diag(3))), "Solving")
  expect_match(capture_progress(gpuGlm(vs ~ mpg, binomial, mtcars, type = "float")), "Fitting")
  local_free_memory(1e6)
  expect_match(capture_progress(sum(gpuMatrix(runif(1e6), ncol = 4, type = "float"))), "Streaming")
})
