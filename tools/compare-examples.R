usage <- "Runs the examples of installed packages plainly and on the device, and compares the runs.

  Rscript tools/compare-examples.R [OPTION...] [PACKAGE...]      base and stats by default

  --mode=with_gpu    Evaluates each expression in with_gpu(min_size = 0). The default.
  --mode=objects     Attaches gpuR, and replaces matrices and numeric vectors by gpuR objects.
  --topics=REGEX     Selects the topics whose 'package/topic' matches.
  --sample=N         Selects N of them at random, with --seed=N (1).
  --workers=N        The number of processes (1).
  --timeout=SECONDS  The limit for all runs of one topic (60).
  --budget=SECONDS   The limit for all topics; the rest are reported as not run.
  --csv=FILE         Writes a row for each topic.
  --verbose          Prints each topic as it finishes, with all its differences.
  --save=FILE        Extracts the examples into an .rds file, and runs nothing.
  --load=FILE        Reads the examples from that file, where R has no help files."

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1L])
helper_directory <- file.path(dirname(script), "..", "tests", "testthat")
helpers <- new.env()
for (file in list.files(helper_directory, "^helper-examples-", full.names = TRUE)) {
  sys.source(file, helpers)
}

parse_arguments <- function(arguments) {
  settings <- list(
    mode = "with_gpu", topics = "", sample = Inf, seed = 1, workers = 1, timeout = 60,
    budget = Inf, csv = "", verbose = FALSE, save = "", load = ""
  )
  is_option <- startsWith(arguments, "-")
  for (argument in sub("^--verbose$", "--verbose=TRUE", arguments[is_option])) {
    name <- sub("^--([a-z]+)=.*", "\\1", argument)
    if (!name %in% names(settings)) stop("unknown option ", argument, "\n", usage, call. = FALSE)
    value <- suppressWarnings(as.vector(sub("^[^=]*=", "", argument), mode(settings[[name]])))
    if (is.na(value) || is.numeric(value) && name != "seed" && value <= 0) {
      stop("invalid value in ", argument, call. = FALSE)
    }
    settings[[name]] <- value
  }
  settings$mode <- match.arg(settings$mode, c("with_gpu", "objects"))
  c(settings, list(packages = arguments[!is_option]))
}

select_examples <- function(settings) {
  packages <- settings$packages
  if (nzchar(settings$load)) {
    examples <- readRDS(settings$load)
    saved_packages <- helpers$get_topic_package(names(examples))
    if (length(packages) == 0L) packages <- saved_packages
    examples <- examples[saved_packages %in% packages & grepl(settings$topics, names(examples))]
  } else {
    if (length(packages) == 0L) packages <- c("base", "stats")
    examples <- helpers$extract_examples(unique(packages), settings$topics)
  }
  examples <- examples[lengths(examples) > 0L]
  if (length(examples) == 0L) stop("no example matches; see --topics and --load", call. = FALSE)
  empty_packages <- setdiff(packages, helpers$get_topic_package(names(examples)))
  if (length(empty_packages) > 0L) message("No example matches in ", toString(empty_packages))
  if (is.finite(settings$sample)) {
    examples <- helpers$sample_examples(examples, settings$sample, settings$seed)
  }
  examples
}

print_result <- function(topic, result) {
  if (result$status == "skipped") {
    return()
  }
  writeLines(c(paste(result$status, topic), sprintf("    %s", result$details)))
  flush(stdout())
}

# A topic counts as run if it agrees, disagrees, or failed, as when its worker crashed.
print_report <- function(results) {
  is_run <- results$status %in% c("agrees", "disagrees", "failed")
  other_statuses <- c("nondeterministic", "timeout", "not run", "skipped")
  indicators <- cbind(
    run = is_run, agreeing = results$status == "agrees",
    launching = is_run & results$launch_count > 0,
    outer(results$status, stats::setNames(nm = other_statuses), "==")
  )
  counts <- rowsum(indicators + 0L, results$package, reorder = FALSE)
  listed <- results[!results$status %in% c("agrees", "skipped", "not run"), ]
  listed <- listed[order(listed$status), ]
  writeLines(sprintf("%s %s/%s: %s", listed$status, listed$package, listed$topic, listed$detail))
  omitted <- results[results$status == "not run", ]
  if (nrow(omitted) > 0L) {
    writeLines(strwrap(paste("not run:", toString(paste0(omitted$package, "/", omitted$topic)))))
  }
  print(rbind(counts, total = colSums(counts)))
}

settings <- parse_arguments(commandArgs(trailingOnly = TRUE))
examples <- select_examples(settings)
if (nzchar(settings$save)) {
  saveRDS(examples, settings$save)
  quit()
}
results <- helpers$compare_examples(
  examples, settings$mode, settings$workers, settings$timeout, settings$budget,
  on_result = function(topic, result) if (settings$verbose) print_result(topic, result),
  helper_directory = helper_directory
)
if (nzchar(settings$csv)) utils::write.csv(results, settings$csv, row.names = FALSE)
print_report(results)
quit(status = any(results$status %in% c("disagrees", "failed")))
