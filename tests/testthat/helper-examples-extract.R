# Extracts the examples of installed packages, and selects those that may run.

# An example that reaches one of these is skipped: they use the network or other processes.
external_example_functions <- list(
  base = c(
    "url", "curlGetHeaders", "socketConnection", "serverSocket", "system", "system2", "pipe",
    "fifo", "file.show"
  ),
  utils = c("download.file", "make.socket", "browseURL", "file.edit"),
  parallel = "mcfork"
)

# An example that names one of these is skipped.
excluded_example_functions <- c(
  unlist(external_example_functions), "nsl", "shell", "Sys.which", "edit", "fix", "help",
  "help.start", "example", "demo", "vignette", "mclapply", "makeCluster", "install.packages",
  "x11", "X11", "quartz", "windows", "Sys.timezone", "sessionInfo",
  # Files outside the working directory, which is temporary.
  "path.expand", "setwd", "dyn.load", "library.dynam", "readRenviron",
  # Input from the user, and control of the process.
  "quit", "Sys.sleep", "sink", "debug", "browser", "readline", "stdin", "closeAllConnections",
  "gctorture", "gcinfo", "setTimeLimit", "globalCallingHandlers", "tracemem", "memory.profile",
  # State that the second run of the example would inherit from the first.
  "Sys.setenv", "Sys.setlocale", "Sys.setLanguage", "Sys.umask", "icuSetCollate", "trace",
  "reg.finalizer", "addTaskCallback", "taskCallbackManager", "setHook", "unloadNamespace",
  "autoload", ".libPaths"
)

# The lines of one help page's examples, with \dontrun and \donttest commented out.
extract_example_lines <- function(help_page) {
  file <- withr::local_tempfile()
  tools::Rd2ex(help_page, file, commentDontrun = TRUE, commentDonttest = TRUE)
  if (file.exists(file)) readLines(file, encoding = "UTF-8") else character()
}

# The examples of the pages whose "package/topic" matches `pattern`, as a list of lines under those
# names. A package that was installed without help files has none.
extract_examples <- function(packages, pattern = "") {
  do.call(c, lapply(packages, function(package) {
    directory <- find.package(package)
    has_help <- file.exists(file.path(directory, "help", paste0(package, ".rdb")))
    pages <- if (has_help) tools::Rd_db(package) else list()
    topics <- sub("[.][Rr]d$", "", basename(as.character(names(pages))))
    names(pages) <- sprintf("%s/%s", package, topics)
    lapply(pages[grepl(pattern, names(pages))], extract_example_lines)
  }))
}

get_topic_package <- function(topics) sub("/.*", "", topics)

parse_example <- function(lines) parse(text = lines, keep.source = FALSE, encoding = "UTF-8")

# Why an example may not run, or NA.
get_exclusion_reason <- function(lines) {
  code <- tryCatch(parse_example(lines), error = function(condition) NULL)
  text <- as.character(code)
  excluded_names <- intersect(all.names(code), excluded_example_functions)
  if (length(code) == 0L) {
    "no code"
  } else if (length(excluded_names) > 0L) {
    paste("names", toString(excluded_names))
  } else if (any(grepl("\\b(https?|ftps?)://|(^|[^[:alnum:]._$])q\\(", text))) {
    "has a URL or calls q()" # `q` is more often a variable, so it is not an excluded name.
  } else {
    NA_character_
  }
}

# A seeded sample of `sample_size` of the examples that may run, in their original order.
sample_examples <- function(examples, sample_size, seed) {
  examples <- examples[is.na(vapply(examples, get_exclusion_reason, ""))]
  indices <- withr::with_seed(seed, sample.int(length(examples)))
  examples[sort(utils::head(indices, sample_size))]
}
