# gpuFunction() on the host device. Its syntax tree (src/codegen/ast.h) is turned back into R code,
# since a program that is sent to a worker has only the tree.

#' Runs a program on every element; src/bridge/scalar_function_call.cpp calls it
#' @param program `environment`. As from `translate_function()`.
#' @param operands `list`. The arguments and captured values, and last the iteration limit.
#' @param count `numeric(1)`. The length of the result.
#' @param type `character(1)`. Its R type.
#' @noRd
run_program_on_host <- function(program, operands, count, type) {
  max_iterations <- operands[[length(operands)]]
  operands <- lapply(operands[-length(operands)], rep_len, count)
  f <- make_host_program(program$tree, length(operands))
  messages <- character()
  values <- withCallingHandlers(
    as.vector(f(operands, vector(type, count), max_iterations), type),
    simpleWarning = function(condition) {
      messages <<- union(messages, conditionMessage(condition))
      invokeRestart("muffleWarning")
    },
    simpleError = function(error) {
      abort("evaluation_error", conditionMessage(error), ", for some element of a gpuFunction()")
    }
  )
  for (message in messages) warn(message)
  rep_len(values, count)
}

#' The function of `operands`, a `result` to fill, and `max_iterations` that evaluates a tree
#' @param tree A node, as from `new_ast_node()`.
#' @param operand_count `integer(1)`.
#' @noRd
make_host_program <- function(tree, operand_count) {
  load_operands <- function(get_value) {
    lapply(seq_len(operand_count), function(k) {
      call("<-", get_variable_symbol(k - 1L), get_value(call("[[", quote(operands), k)))
    })
  }
  code <- generate_host_code(tree)
  body <- if (is_branch_free(tree)) {
    bquote({
      ..(load_operands(identity))
      exit_id <- 0L
      .(code)
    }, splice = TRUE)
  } else {
    bquote({
      exit_id <- 0L
      for (index in seq_along(result)) {
        ..(load_operands(function(operand) call("[[", operand, quote(index))))
        iteration_count <- 0L
        result[[index]] <- .(code)
      }
      result
    }, splice = TRUE)
  }
  # R compiles a function with a loop before it runs.
  as.function(c(formals(function(operands, result, max_iterations) NULL), body), baseenv())
}

#' Whether every element takes the same path through a tree, which then runs on whole vectors
#' @param node A node.
#' @noRd
is_branch_free <- function(node) {
  !node$kind %in% c("both", "either", "branch", "repeat", "range", "seq_len") &&
    all(vapply(node$parts, is_branch_free, NA))
}

#' @param id `integer(1)`. Of a variable.
#' @noRd
get_variable_symbol <- function(id) as.name(paste0("variable_", id))

#' The R expression of a node. Leaving a scope sets `exit_id`, and breaks out of each enclosing loop
#' up to the one that stands for the scope.
#' @param node A node.
#' @noRd
generate_host_code <- function(node) {
  parts <- lapply(node$parts, generate_host_code)
  detail <- node$detail
  switch(node$kind,
    literal = detail,
    get = get_variable_symbol(detail),
    set = call("<-", get_variable_symbol(detail), parts[[1L]]),
    operation = as.call(c(get_operation_callee(detail), parts)),
    cast = call("as.vector", parts[[1L]], base::typeof(detail)),
    is_logical = call("is.logical", parts[[1L]]),
    both = as.call(c(quote(`&&`), parts)),
    either = as.call(c(quote(`||`), parts)),
    block = as.call(c(quote(`{`), parts)),
    branch = as.call(c(quote(`if`), parts)),
    leave = call("{", call("<-", quote(exit_id), detail), quote(break)),
    scope = bquote({
      repeat .(call("{", parts[[1L]], quote(break)))
      if (exit_id == .(detail)) exit_id <- 0L
      .(if (leaves_scope(node)) quote(if (exit_id) break))
    }),
    give_up = quote(stop("a variable is read before it is set")),
    generate_host_loop(node, parts)
  )
}

#' Whether a node has an exit from a scope that is outside it
#' @param node A node.
#' @param inner_ids `integer`. The scopes that are inside.
#' @noRd
leaves_scope <- function(node, inner_ids = integer()) {
  if (node$kind == "scope") inner_ids <- c(inner_ids, node$detail)
  node$kind == "leave" && !node$detail %in% inner_ids ||
    any(vapply(node$parts, leaves_scope, NA, inner_ids))
}

#' A base function is called by its name, so that the byte code compiler inlines it
#' @param name `character(1)`. A row of the table in `src/graph/operation.cpp`.
#' @noRd
get_operation_callee <- function(name) {
  f <- get_host_operation(name)
  if (base::identical(f, baseenv()[[name]])) as.name(name) else f
}

#' @param node A node of kind `"repeat"`, `"range"` or `"seq_len"`.
#' @param parts `list`. The code of its children, of which the last is the body.
#' @noRd
generate_host_loop <- function(node, parts) {
  body <- bquote({
    iteration_count <- iteration_count + 1L
    if (iteration_count > max_iterations) .(stop_iteration_limit)(max_iterations)
    .(parts[[length(parts)]])
  })
  loop <- if (node$kind == "repeat") {
    call("repeat", body)
  } else {
    callee <- if (node$kind == "range") quote(`:`) else quote(seq_len)
    bounds <- as.call(c(callee, parts[-length(parts)]))
    call("for", get_variable_symbol(node$detail), bounds, body)
  }
  call("{", loop, quote(if (exit_id) break))
}

#' @param max_iterations `integer(1)`.
#' @noRd
stop_iteration_limit <- function(max_iterations) {
  abort(
    "iteration_limit", "the loops of a gpuFunction() did not end within ", max_iterations,
    " iterations for some element. Check their conditions, or raise 'max_iterations'."
  )
}
