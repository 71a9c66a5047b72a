# Fails unless the given log of R CMD check is free of errors, warnings and unexpected NOTEs.

# The checks that may give a NOTE, each with a pattern that every line of its text must match.
expected_notes <- c(
  # The package is not on CRAN yet, and its maintainer's address is an example.
  "CRAN incoming feasibility" = "^(Maintainer:|New submission|$)",
  # The compiled library, with its embedded kernels, is over 5 MB.
  "installed package size" = "installed size is|sub-directories of 1Mb|^ *(R|libs|help|doc) ",
  # These serve only users who run clusters with them, and need MPI or a build of NNG.
  "package dependencies" = "enhances but not available|mirai|Rmpi",
  # Khronos's headers are shipped unchanged.
  "pragmas in C/C++ headers and code" = "suppressing diagnostics|^( *.src/[a-z]+/CL/[a-z_.]+.)+$",
  # R 4.2 takes the mask of base R's max.col() for a method of max().
  "S3 generic/method consistency" = "apparent S3 methods|^ *max.col$|Registering S3|^manual.$|^$"
)

results <- tools::check_packages_in_dir_details(logs = commandArgs(trailingOnly = TRUE))
results <- results[!results$Status %in% c("OK", "INFO", "SKIPPED", "Note_to_CRAN_maintainers"), ]

# Other steps share the cores, so only the CPU time of an example counts towards the limit of 5 s.
has_fast_examples <- function(lines) {
  if (!startsWith(lines[[1L]], "Examples with CPU (user + system) or elapsed time")) return(FALSE)
  times <- try(utils::read.table(text = lines[-1L], comment.char = "*"), silent = TRUE)
  is.data.frame(times) && all(times$user + times$system <= 5)
}

is_expected <- vapply(seq_len(nrow(results)), function(k) {
  pattern <- expected_notes[results$Check[k]]
  lines <- strsplit(results$Output[k], "\n")[[1L]]
  if (results$Status[k] != "NOTE") return(FALSE)
  if (results$Check[k] == "examples") return(has_fast_examples(lines))
  !is.na(pattern) && all(grepl(pattern, lines))
}, NA)
print(results[!is_expected, ])
quit(status = !all(is_expected))
