# The printed report of a profile.

#' @rdname gpuProfile
#' @export
print.gpuProfile <- function(x, n = 6L, ...) {
  check_profile_row_limit(n)
  if (!is_complete_profile(x)) {
    print(as.data.frame(x), ...)
    return(invisible(x))
  }
  groups <- summary(x)
  times <- split_profile_time(x)
  findings <- list_profile_findings(groups, times)
  writeLines(if (length(findings) == 0L) "Nothing to fix." else "To fix:")
  for (k in seq_along(findings)) {
    writeLines(strwrap(paste0(k, ". ", findings[k]), exdent = 3L, width = getOption("width")))
  }
  parts <- paste(format_seconds(times), names(times))[times > 0]
  total <- paste0("Total ", format_seconds(sum(times)), ": ", toString(parts), ".")
  writeLines(c("", strwrap(total, width = getOption("width"))))
  if (nrow(groups) > 0L) {
    print(format_profile_groups(utils::head(groups, n)), row.names = FALSE, right = FALSE)
  }
  omitted <- format_omitted_count(nrow(groups) - n, "row")
  if (!is.null(omitted)) writeLines(paste0("summary() has ", omitted, "."))
  invisible(x)
}

#' @param n Any value.
#' @noRd
check_profile_row_limit <- function(n) {
  if (!is.numeric(n) || length(n) != 1L || !isTRUE(n >= 1 && n == trunc(n))) {
    abort("argument_error", "'n' must be one positive integer")
  }
}

#' Whether a profile still has its columns and attributes, which other packages' verbs may drop
#' @param x A `"gpuProfile"`.
#' @noRd
is_complete_profile <- function(x) {
  columns <- c(profile_labels, "start", "end", "calls", "time", profile_counters)
  all(columns %in% names(x)) && all(c("elapsed", "overhead") %in% names(attributes(x)))
}

#' The seconds of a profile by category, without the profiler's overhead
#' @param x A `"gpuProfile"`.
#' @noRd
split_profile_time <- function(x) {
  run_time <- pmax(x$time - x$build_time, 0)
  c(
    "on the device" = sum(run_time[x$location == "device"]),
    "on the host" = sum(run_time[x$location == "host"]),
    "building kernels" = sum(x$build_time),
    "in other R code" = max(0, attr(x, "elapsed") - attr(x, "overhead") - sum(x$time))
  )
}

#' Up to three sentences of advice, the most time first; each is about at least 5% and 20 ms
#' @param groups The result of `summary()`.
#' @param times The result of `split_profile_time()`.
#' @noRd
list_profile_findings <- function(groups, times) {
  group_advice <- vapply(seq_len(nrow(groups)), function(k) get_group_advice(groups[k, ]), "")
  advice <- c(
    ifelse(is.na(group_advice), NA, paste(describe_profile_groups(groups), group_advice)),
    "Building kernels. Each is built once and then cached, so profile a second run.",
    if (times[["in other R code"]] > sum(times) / 4) {
      "R code outside the calls below. Rprof() shows where."
    } else {
      NA
    }
  )
  seconds <- c(groups$time - groups$build_time, times[c("building kernels", "in other R code")])
  shares <- seconds / sum(times)
  ranking <- order(-seconds)
  is_notable <- !is.na(advice) & shares >= 0.05 & seconds >= 0.02
  selected <- utils::head(ranking[is_notable[ranking]], 3L)
  sprintf(
    "%s (%.0f%%): %s", format_seconds(seconds[selected]), 100 * shares[selected], advice[selected]
  )
}

#' @param groups The result of `summary()`.
#' @noRd
describe_profile_groups <- function(groups) {
  paste0(
    format_call_names(groups$name, groups$caller),
    ifelse(is.na(groups$source), "", paste(" at", groups$source)),
    ifelse(groups$calls > 1, paste0(", in ", format_count(groups$calls), " calls,"), "")
  )
}

#' What is wrong with a group of calls and how to fix it, or `NA`
#' @param group One row of the result of `summary()`.
#' @noRd
get_group_advice <- function(group) {
  is_many_small <- group$calls >= 100 && group$time - group$build_time < 2e-4 * group$calls
  combine <- "Combine the calls into fewer and larger ones, or see gpuBatch()."
  if (group$location == "host") {
    remedy <- if (is_many_small) combine else get_host_remedy(group$reason)
    paste0("ran on the host (", group$reason, ").", if (!is.null(remedy)) " ", remedy)
  } else if (group$calls > 1 && group$uploaded >= 1e6 * group$calls) {
    paste0(
      "uploaded ", cpp_format_bytes(group$uploaded), ". If an operand is the same in each call, ",
      "upload it once with vclMatrix()."
    )
  } else if (is_many_small) {
    paste("did too little work for the device.", combine)
  } else {
    NA_character_
  }
}

#' @param reason `character(1)`.
#' @noRd
get_host_remedy <- function(reason) {
  if (reason == "outside with_gpu()") {
    return("Wrap the code in with_gpu().")
  }
  switch(names(host_read_reasons)[match(reason, host_read_reasons)],
    requested = "Keep the array on the device, or reduce it before the download.",
    direct = "Reduce the array first, or use a function that vignette(\"fast\") lists.",
    fallback = "Its help page in gpuR says what the device supports."
  )
}

#' The columns of the printed table; one that would be empty is omitted
#' @param groups Rows of the result of `summary()`.
#' @noRd
format_profile_groups <- function(groups) {
  format_bytes <- function(bytes) ifelse(bytes > 0, vapply(bytes, cpp_format_bytes, ""), "")
  columns <- data.frame(
    name = groups$name, source = ifelse(is.na(groups$source), "", groups$source),
    location = groups$location, calls = format_count(groups$calls),
    time = format_seconds(groups$time),
    build = ifelse(groups$build_time > 0, format_seconds(groups$build_time), ""),
    lapply(groups[c("uploaded", "downloaded", "cached")], format_bytes)
  )
  columns[vapply(columns, function(column) any(nzchar(column)), NA)]
}

#' @param seconds `numeric`.
#' @noRd
format_seconds <- function(seconds) {
  is_short <- seconds < 0.9995
  digits <- vapply(signif(ifelse(is_short, 1000 * seconds, seconds), 3L), format_count, "")
  paste(digits, ifelse(is_short, "ms", "s"), recycle0 = TRUE)
}
