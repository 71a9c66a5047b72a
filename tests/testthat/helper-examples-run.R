# Runs one example in a worker process, and records what it does. There are two modes:
# - "with_gpu" wraps each top-level expression in with_gpu(). gpuR is not attached.
# - "objects" attaches gpuR, and replaces matrices and numeric vectors by gpuR objects.

# The variables of `env`, without evaluating a promise or an active binding.
peek_variables <- function(env) {
  variable_names <- Filter(function(name) !bindingIsActive(name, env), ls(env))
  peek <- function(name) do.call(substitute, list(as.name(name), env))
  if (identical(env, globalenv())) peek <- function(name) env[[name]] # substitute() ignores it.
  sapply(variable_names, peek, simplify = FALSE)
}

is_uploadable <- function(x) {
  is.numeric(x) && !is.object(x) && length(x) > 1L && (is.matrix(x) || is.null(dim(x))) &&
    all(names(attributes(x)) %in% c("names", "dim", "dimnames"))
}

# Counts the matrices and numeric vectors in `env`, and uploads them if `on_device`.
upload_variables <- function(env, on_device) {
  variables <- Filter(is_uploadable, peek_variables(env))
  for (name in if (on_device) names(variables)) {
    upload <- if (is.matrix(variables[[name]])) gpuR::vclMatrix else gpuR::vclVector
    if (!bindingIsLocked(name, env)) assign(name, upload(variables[[name]]), envir = env)
  }
  length(variables)
}

is_device_value <- function(x) {
  is.atomic(x) && inherits(x, c("gpuArray", "gpuDist", gpuR:::typed_classes))
}

# Downloads gpuR objects, also from lists that have no class.
download_list_elements <- function(x) {
  if (is_device_value(x)) x <- gpuR:::to_host(x)
  if (!is.object(x) && typeof(x) == "list") x[] <- lapply(x, download_list_elements)
  x
}

# Records an environment by its name, or else by the names of the gpuR objects that it holds.
snapshot_environment <- function(env, mode) {
  if (mode == "objects" || is.null(env)) {
    return("environment")
  }
  name <- environmentName(env)
  if (nzchar(name)) name else c("environment", names(Filter(is_device_value, peek_variables(env))))
}

# Converts a value to nested lists of `data` and `attributes`, with no classes or references. Only
# the mode "objects" downloads gpuR objects; slots that leaked to another class are kept.
snapshot_value <- function(x, mode) {
  if (typeof(x) %in% c("symbol", "NULL", "externalptr", "weakref", "bytecode", "...")) {
    return(if (is.symbol(x)) paste("symbol", as.character(x)) else typeof(x))
  }
  if (is.environment(x)) {
    return(snapshot_environment(as.environment(x), mode))
  }
  if (is.function(x)) {
    return(c("function", snapshot_environment(environment(x), mode)))
  }
  if (is_timing(x) || mode == "objects" && inherits(x, c("try-error", "error"))) {
    return(class(x)[1L])
  }
  if (mode == "objects" && is_device_value(x)) x <- gpuR:::to_host(x)
  snapshot_components(if (inherits(x, "qr")) clear_aliased_reflectors(x) else x, mode)
}

is_timing <- function(x) inherits(x, "proc_time") || is.double(x) && identical(names(x), "elapsed")

# Past its rank, a QR decomposition factorises rounding errors.
clear_aliased_reflectors <- function(qr) {
  if (is.matrix(qr$qr) && is.numeric(qr$rank)) {
    qr$qr[row(qr$qr) > qr$rank & col(qr$qr) > qr$rank] <- 0
    qr$qraux[seq_along(qr$qraux) > qr$rank] <- 0
  }
  qr
}

snapshot_components <- function(x, mode) {
  convert <- function(components) lapply(components, snapshot_value, mode)
  saved_attributes <- attributes(x)
  attributes(x) <- NULL
  data <- if (is.atomic(x)) x else if (typeof(x) != "S4") convert(as.list(x))
  if (is.list(data) && is.null(names(data))) names(data) <- saved_attributes[["names"]]
  if (is.numeric(data)) dim(data) <- as.vector(saved_attributes[["dim"]])
  list(
    type = typeof(x), data = data,
    attributes = convert(saved_attributes[sort(names(saved_attributes))])
  )
}

# The parent of an example's environment in the mode "objects": the data sets that it names, and
# the functions that differ between the two runs.
make_example_scope <- function(code, on_device) {
  scope <- new.env(parent = globalenv())
  for (name in intersect(all.names(code), ls("package:datasets"))) {
    scope[[name]] <- get(name, "package:datasets")
  }
  unmasked <- parent.env(as.environment("package:gpuR"))
  if (on_device) {
    # A gpuR object is deliberately printed abridged, with a header.
    scope$print <- function(x, ...) print_value(download_list_elements(x), parent.frame(), ...)
    scope$str <- function(object, ...) utils::str(download_list_elements(object), ...)
  } else if (!"attach" %in% all.names(code)) { # `scope` would hide attached variables.
    for (name in intersect(getNamespaceExports("gpuR"), all.names(code))) {
      if (exists(name, unmasked)) scope[[name]] <- get(name, unmasked)
    }
  }
  scope
}

# Prints `x` with the S3 methods that are visible from `env`.
print_value <- function(x, env, ...) {
  print_in_env <- function(x, ...) base::print(x, ...)
  environment(print_in_env) <- env
  print_in_env(x, ...)
}

# The call is NA where plain evaluation at the top level has none.
record_condition <- function(condition) {
  call <- conditionCall(condition)
  is_top_level <- identical(call, quote(eval(example_expression, env)))
  c(message = conditionMessage(condition), call = if (is_top_level) NA else deparse1(call))
}

# The visibility, value, printed output and conditions of one top-level expression.
evaluate_example_step <- function(example_expression, env, mode) {
  step <- list(error = list(), warnings = list(), messages = list())
  evaluate <- function() {
    result <- withVisible(eval(example_expression, env))
    step$visible <<- result$visible
    step$value <<- snapshot_value(result$value, mode)
    if (result$visible) {
      value <- if (mode == "objects") download_list_elements(result$value) else result$value
      if (isS4(value)) methods::show(value) else print_value(value, env)
    }
  }
  make_handler <- function(field, restart = NULL) {
    function(condition) {
      if (!inherits(condition, "packageStartupMessage")) {
        step[[field]] <<- c(step[[field]], list(record_condition(condition)))
      }
      if (!is.null(restart)) tryInvokeRestart(restart)
    }
  }
  output <- withr::local_connection(rawConnection(raw(), "w"))
  # gpuR's methods word their errors differently.
  withr::local_options(try.outFile = if (mode == "objects") nullfile() else output)
  withr::with_output_sink(output, tryCatch(
    withCallingHandlers(
      evaluate(),
      warning = make_handler("warnings", "muffleWarning"),
      message = make_handler("messages", "muffleMessage")
    ),
    error = make_handler("error")
  ))
  bytes <- rawConnectionValue(output)
  c(step, list(output = rawToChar(bytes[bytes != 0L])))
}

detach_packages_except <- function(entries) {
  for (name in setdiff(search(), entries)) {
    suppressWarnings(detach(name, character.only = TRUE, force = TRUE))
  }
}

# Gives an example an empty directory and a seed, and restores the session when `frame` exits.
local_example_session <- function(frame = parent.frame()) {
  directory <- file.path(tempdir(), "example")
  dir.create(directory)
  saved_directory <- setwd(directory)
  saved_options <- options()
  saved_search <- search()
  saved_namespaces <- loadedNamespaces()
  saved_connections <- getAllConnections()
  set.seed(1L, "default", "default", "default")
  withr::defer(envir = frame, {
    grDevices::graphics.off()
    grDevices::palette("default")
    for (index in setdiff(getAllConnections(), saved_connections)) close(getConnection(index))
    # The options that a newly loaded package has set are kept.
    if (setequal(loadedNamespaces(), saved_namespaces)) {
      saved_options[setdiff(names(options()), names(saved_options))] <- list(NULL)
    }
    options(saved_options)
    detach_packages_except(saved_search)
    rm(list = ls(globalenv(), all.names = TRUE), envir = globalenv())
    setwd(saved_directory)
    unlink(directory, recursive = TRUE)
  })
}

# Returns a record for each expression of `code`, and a last one for the variables and the seed.
# `after_step` is called with the index of each expression.
record_example_run <- function(code, mode, on_device, after_step = identity) {
  local_example_session()
  env <- globalenv()
  upload_count <- 0L
  if (mode == "objects") {
    env <- new.env(parent = make_example_scope(code, on_device))
    upload_count <- upload_variables(parent.env(env), on_device)
  } else if (on_device) {
    code <- lapply(code, function(expression) bquote(gpuR::with_gpu(.(expression), min_size = 0)))
  }
  steps <- vector("list", length(code))
  for (k in seq_along(code)) {
    steps[[k]] <- evaluate_example_step(code[[k]], env, mode)
    if (mode == "objects") upload_count <- upload_count + upload_variables(env, on_device)
    after_step(k)
  }
  variables <- c(peek_variables(env), list(.Random.seed = globalenv()$.Random.seed))
  final_state <- list(value = suppressWarnings(lapply(variables, snapshot_value, mode)))
  structure(c(steps, list(final_state)), upload_count = upload_count)
}

# Calls `tracer` on entry to each of `function_names` in a package.
trace_functions <- function(function_names, package, tracer) {
  for (name in function_names) {
    suppressMessages(
      trace(name, as.call(list(tracer)), print = FALSE, where = asNamespace(package))
    )
  }
}

# A plain run, whose attribute `allows_signs` tells for each step whether eigenvectors or singular
# vectors have been computed by its end.
run_traced_example <- function(code, mode) {
  has_decomposition <- FALSE
  allows_signs <- logical()
  trace_functions(c("eigen", "La.svd"), "base", function() has_decomposition <<- TRUE)
  on.exit(suppressMessages(untrace(c("eigen", "La.svd"), where = asNamespace("base"))))
  steps <- record_example_run(code, mode, FALSE, function(k) allows_signs[k] <<- has_decomposition)
  structure(steps, allows_signs = c(allows_signs, has_decomposition))
}

example_worker_state <- new.env()

# Prepares a worker process. `progress_file` receives the name of the run in progress.
initialize_example_worker <- function(mode, progress_file) {
  if (mode == "objects") library("gpuR", warn.conflicts = FALSE)
  gpuR::gpuStats() # Opens the device outside the timeout of a topic.
  options(device = function(...) grDevices::pdf(NULL), keep.source = FALSE, error = NULL)
  for (package in names(external_example_functions)) {
    function_names <- intersect(external_example_functions[[package]], ls(asNamespace(package)))
    trace_functions(function_names, package, function() {
      example_worker_state$is_external <- TRUE
      stop("an example may not use the network or another process")
    })
  }
  settings <- list(mode = mode, progress_file = progress_file, search = search())
  list2env(settings, example_worker_state)
  NULL
}

# A package stays attached for its next topic, since attaching can take longer than an example.
attach_example_package <- function(package) {
  if (!identical(package, example_worker_state$package)) {
    detach_packages_except(example_worker_state$search)
    suppressMessages(library(package, character.only = TRUE))
    example_worker_state$package <- package
  }
}

# Runs an example plainly and on the device, and returns list(status, details, launch_count).
compare_example <- function(lines, package) {
  mode <- example_worker_state$mode
  code <- parse_example(lines)
  report_progress <- function(text) writeLines(text, example_worker_state$progress_file)
  report_progress("the plain run")
  attach_example_package(package)
  example_worker_state$is_external <- FALSE
  expected <- record_example_run(code, mode, FALSE)
  if (example_worker_state$is_external) {
    return(list(status = "skipped", details = "uses the network or another process"))
  }
  if (mode == "objects" && attr(expected, "upload_count") == 0L) {
    return(list(status = "skipped", details = "no variable to upload"))
  }
  report_progress("the device run")
  initial_launch_count <- gpuR::gpuStats()$launched
  actual <- record_example_run(code, mode, TRUE)
  launch_count <- gpuR::gpuStats()$launched - initial_launch_count
  report_progress("the comparison")
  result <- compare_runs(actual, expected, code, mode, function() run_traced_example(code, mode))
  c(result, list(launch_count = launch_count))
}
