# Distributes examples over worker processes; tools/compare-examples.R is the command line. A forked
# child cannot use its parent's device, so the workers are long-lived sessions. One is replaced
# after a timeout, a crash, or an example that registers classes or methods.

registration_pattern <- "\\b(set(Ref|Old)?Class|setGeneric|setMethod|setAs|(register|)S3method)"

get_elapsed_time <- function() proc.time()[["elapsed"]]

# Starts a worker, whose first reply reports that it is ready.
start_example_worker <- function(mode, helper_directory, temporary_directory) {
  variables <- c(TMPDIR = temporary_directory, TZ = "UTC")
  session <- callr::r_session$new(callr::r_session_options(env = variables), wait_timeout = 60000)
  progress_file <- tempfile(tmpdir = temporary_directory)
  files <- list.files(normalizePath(helper_directory), "^helper-examples-", full.names = TRUE)
  session$call(args = list(files, mode, progress_file), function(files, mode, progress_file) {
    # An example's global variables must not mask the functions that the helpers call.
    helpers <- new.env(parent = .BaseNamespaceEnv)
    for (file in files) sys.source(file, helpers)
    options(gpuR.example_helpers = helpers)
    helpers$initialize_example_worker(mode, progress_file)
  })
  list(session = session, progress_file = progress_file, deadline = get_elapsed_time() + 120)
}

submit_example <- function(worker, topic, lines, deadline) {
  writeLines("the submission", worker$progress_file)
  worker$session$call(args = list(lines, get_topic_package(topic)), function(lines, package) {
    getOption("gpuR.example_helpers")$compare_example(lines, package)
  })
  worker[c("topic", "start_time", "deadline")] <- list(topic, get_elapsed_time(), deadline)
  worker
}

# The result of a worker's call, or NULL while it runs.
poll_example_worker <- function(worker) {
  reply <- if (worker$session$poll_process(0) == "ready") worker$session$read()
  if (is.null(reply) && get_elapsed_time() < worker$deadline || identical(reply$code, 301L)) {
    return(NULL)
  }
  if (!is.null(reply) && is.null(reply$error) && reply$code == 200L) {
    return(as.list(reply$result))
  }
  cause <- if (!is.null(reply$error)) gsub("\\s+", " ", conditionMessage(reply$error))
  if (is.null(worker$topic)) stop("a worker did not start: ", cause, call. = FALSE)
  list(
    status = if (is.null(reply)) "timeout" else "failed",
    details = paste(c("in", readLines(worker$progress_file), cause), collapse = " ")
  )
}

# Compares the runs of `examples`, a list of lines named by "package/topic", and returns a data
# frame with a row for each. `timeout` is in seconds for one topic, and `time_budget` for all.
# `on_result` is called with each topic that finishes, and its result.
compare_examples <- function(examples, mode, worker_count = 1L, timeout = 60, time_budget = Inf,
                             on_result = function(topic, result) NULL,
                             helper_directory = testthat::test_path()) {
  final_deadline <- get_elapsed_time() + time_budget
  temporary_directory <- withr::local_tempdir()
  reasons <- vapply(examples, get_exclusion_reason, "")
  results <- lapply(reasons, function(reason) {
    if (is.na(reason)) list(status = "not run") else list(status = "skipped", details = reason)
  })
  queue <- names(examples)[is.na(reasons)]
  start_worker <- function() start_example_worker(mode, helper_directory, temporary_directory)
  workers <- replicate(min(worker_count, length(queue)), start_worker(), simplify = FALSE)
  withr::defer(for (worker in workers) worker$session$kill())

  # Returns the worker, its replacement, or NULL once the queue is empty.
  advance_worker <- function(worker) {
    result <- poll_example_worker(worker)
    if (is.null(result)) {
      return(worker)
    }
    needs_restart <- FALSE
    if (!is.null(worker$topic)) {
      result$seconds <- get_elapsed_time() - worker$start_time
      results[[worker$topic]] <<- result
      on_result(worker$topic, result)
      needs_restart <- result$status %in% c("timeout", "failed") ||
        any(grepl(registration_pattern, examples[[worker$topic]]))
    }
    if (needs_restart || length(queue) == 0L) {
      worker$session$kill()
      return(if (length(queue) > 0L) start_worker())
    }
    topic <- queue[1L]
    queue <<- queue[-1L]
    submit_example(worker, topic, examples[[topic]], get_elapsed_time() + timeout)
  }
  while (length(workers) > 0L && get_elapsed_time() < final_deadline) {
    callr::poll(lapply(workers, function(worker) worker$session$get_poll_connection()), 200L)
    workers <- Filter(Negate(is.null), lapply(workers, advance_worker))
  }
  tabulate_example_results(results)
}

tabulate_example_results <- function(results) {
  get_column <- function(field, default) {
    vapply(results, function(result) c(result[[field]], default)[1L], default, USE.NAMES = FALSE)
  }
  data.frame(
    package = get_topic_package(names(results)), topic = sub("^[^/]*/", "", names(results)),
    status = get_column("status", ""), launch_count = get_column("launch_count", 0),
    seconds = round(get_column("seconds", 0), 2L), detail = get_column("details", "")
  )
}

expect_examples_agree <- function(results) {
  failures <- results[results$status != "agrees", ]
  testthat::expect(
    nrow(results) > 0L && nrow(failures) == 0L,
    paste(c("Not all examples agree:", do.call(paste, failures)), collapse = "\n")
  )
}
