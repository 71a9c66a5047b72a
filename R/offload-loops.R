# A loop starts out interpreted, so that its operators reach their routers. Once it has run for a
# while with no large array, it is compiled, and continues at the speed of plain R.

loop_names <- c("for", "while", "repeat")

max_interpreted_iterations <- 2000L

#' The router of `for`, `while` and `repeat`, which evaluates none of its arguments
#' @param ... The parts of the loop.
#' @noRd
route_loop <- function(...) {
  loop <- sys.call()
  frame <- parent.frame()
  with_caller_as_call(sys.nframe(), run_loop(loop, frame))
  invisible()
}

#' @param loop `call`.
#' @param frame `environment`.
#' @noRd
run_loop <- function(loop, frame) {
  keyword <- as.character(loop[[1L]])
  is_for <- keyword == "for"
  sequence <- if (is_for) evaluate_code(loop[[3L]], frame)$value
  record <- get_loop_record(loop)
  # The rest of any other sequence cannot be taken without dispatch.
  can_resume <- !is.object(sequence) && (is.atomic(sequence) || base::typeof(sequence) == "list")
  can_resume <- can_resume || !is_for
  done_count <- 0
  is_suspended <- FALSE
  should_suspend <- function() {
    is_suspended <<- can_resume && count_iteration(record)
    if (!is_suspended) done_count <<- done_count + 1
    is_suspended
  }
  if (!should_suspend()) {
    done_count <- 0
    evaluate_code(make_interpreted_loop(loop, keyword, sequence, should_suspend), frame)
  }
  if (is_suspended) run_compiled_loop(loop, frame, record, drop_first(sequence, done_count))
}

#' The state of one loop in the source, which all its executions share
#' @param loop `call`.
#' @noRd
get_loop_record <- function(loop) {
  loops <- offload_state$loops %||% hashtab("address")
  # sys.call() may copy the call itself, to attach a source reference.
  body <- loop[[length(loop)]]
  record <- gethash(loops, body)
  if (is.null(record) || !base::identical(record$header, as.list(loop)[-length(loop)])) {
    record <- list2env(parent = emptyenv(), list(
      header = as.list(loop)[-length(loop)], iteration_count = 0L, hit_count = 0
    ))
    sethash(loops, body, record)
  }
  record
}

#' Counts an iteration, and returns whether the loop should run compiled
#' @param record `environment`.
#' @noRd
count_iteration <- function(record) {
  if (record$hit_count != offload_state$hit_count) {
    record$hit_count <- offload_state$hit_count
    record$iteration_count <- 0L
  }
  if (record$iteration_count == max_interpreted_iterations) {
    return(TRUE)
  }
  record$iteration_count <- record$iteration_count + 1L
  FALSE
}

#' A loop that ends as soon as `should_suspend()`, which it calls before each iteration
#' @inheritParams run_loop
#' @param keyword `character(1)`.
#' @param sequence Any value. What a `for` loop iterates over.
#' @param should_suspend `function`.
#' @noRd
make_interpreted_loop <- function(loop, keyword, sequence, should_suspend) {
  test <- as.call(list(should_suspend))
  body <- loop[[length(loop)]]
  guarded_body <- call("if", test, quote(break), body)
  as.call(switch(keyword,
    `for` = list(`for`, loop[[2L]], call("quote", sequence), guarded_body),
    `while` = list(`while`, call("if", test, FALSE, loop[[2L]]), body),
    `repeat` = list(`repeat`, guarded_body)
  ))
}

#' A vector without its first elements. A range of integers stays compact.
#' @param sequence A vector with no class.
#' @param count `numeric(1)`.
#' @noRd
drop_first <- function(sequence, count) {
  total <- length(sequence)
  if (count == 0 || total == 0) {
    return(sequence)
  }
  is_range <- is.integer(sequence) && isFALSE(is.unsorted(sequence, strictly = FALSE)) &&
    base::identical(as.double(sequence[total]) - sequence[1L] + 1, as.double(total)) &&
    !is.unsorted(sequence, strictly = TRUE)
  if (is_range) sequence[count + 1]:sequence[total] else sequence[(count + 1):total]
}

#' @inheritParams run_loop
#' @param record `environment`.
#' @param sequence Any value. What a `for` loop iterates over.
#' @noRd
run_compiled_loop <- function(loop, frame, record, sequence) {
  mode <- offload_state$mode
  miss_budget <- offload_state$miss_budget
  is_large_data_near <- mode == "active" && !is.null(record$code)
  if (!is_large_data_near && offload_state$depth > 0L) {
    set_offload_mode("plain")
    on.exit(if (offload_state$mode == "plain" && mode != "plain") {
      if (mode == "active") activate_routers(miss_budget) else set_offload_mode(mode)
    })
  }
  if (is.null(record$code)) {
    if (length(loop) == 4L) loop[[3L]] <- as.call(list(function() record$sequence))
    # An inlined return() would leave only the loop.
    env <- list2env(list(return = .Primitive("return")), parent = frame)
    record$code <- compiler::compile(`attr<-`(loop, "srcref", NULL), env, list(suppressAll = TRUE))
  }
  record$sequence <- sequence
  evaluate_code(record$code, frame)
}
