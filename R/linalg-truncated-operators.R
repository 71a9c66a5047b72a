# The kinds of `x` that gpuSvds() and gpuEigs() accept. An `operator` is a list of:
#
#   dim                 That of the matrix
#   multiply, adjoint   function(block). The products with the matrix and with its transpose
#   gram                function(block), or NULL. `adjoint(multiply(block))` in one pass
#   prototype           A gpuR object with the type, device and family of the basis. It is a host
#                       value in a process that drives a cluster and has no suitable device
#   epsilon             The machine epsilon of the products
#   work                The number of stored elements
#   is_streamed         Whether each product transfers the matrix, or waits for a cluster
#   is_transposed       For a distributed matrix, whether its columns are split and not its rows
#   center, scale       Host vectors or NULL
#   moments             Those of the columns before centring, if they have been computed

#' A constant matrix
#' @param value `numeric(1)`.
#' @param prototype As in an `operator`.
#' @param dim `numeric(2)`.
#' @noRd
new_filled_block <- function(value, prototype, dim) {
  if (!cpp_is_device(prototype)) {
    return(matrix(value, dim[1L], dim[2L]))
  }
  new_gpu_object(cpp_recycle(cpp_to_device_like(value, prototype), prod(dim)), prototype, dim = dim)
}

#' A vector or matrix with the type, device and family of `prototype`, and no names
#' @param values A real vector or matrix. A distributed one is returned unchanged.
#' @param prototype As in an `operator`.
#' @param dim `numeric` or `NULL`.
#' @noRd
convert_like_prototype <- function(values, prototype, dim = base::dim(values)) {
  if (is_distributed(values)) {
    return(unname(values))
  }
  if (!cpp_is_device(prototype)) {
    return(`dim<-`(as.double(values), dim))
  }
  converted <- cpp_cast(cpp_to_device_like(values, prototype), cpp_get_dtype(prototype))
  new_gpu_object(converted, prototype, dim = dim)
}

#' @param dim,multiply,adjoint,prototype,work,is_streamed,gram As in an `operator`.
#' @param type `character(1)`. `"float"` or `"double"`.
#' @noRd
new_block_operator <- function(dim, multiply, adjoint, prototype, work, is_streamed = FALSE,
                               gram = NULL, type = typeof(prototype)) {
  convert_result <- function(f) {
    if (!is.null(f)) function(block) convert_like_prototype(f(block), prototype)
  }
  list(
    dim = as.double(dim), multiply = convert_result(multiply), adjoint = convert_result(adjoint),
    gram = convert_result(gram), prototype = prototype, work = work, is_streamed = is_streamed,
    epsilon = if (type == "float") 2^-23 else 2^-52
  )
}

#' `crossprod(x, x %*% block)` in one pass over the blocks of rows
#' @param x A blocked matrix.
#' @param block A matrix.
#' @noRd
multiply_by_blocked_gram <- function(x, block) {
  fold_blocks(list(x), function(x, block) crossprod(x, x %*% block), `+`, block)
}

#' @param x A dense or sparse matrix on one device.
#' @noRd
make_local_operator <- function(x) {
  values <- if (is_gpu_array(x)) x else get_stored_part(x)@values
  is_streamed <- is_gpu_array(x) && cpp_needs_chunking(list(x), 0L, 0)
  type <- if (is.double(values)) typeof(values) else get_default_real_type()
  prototype <- new_gpu_object(cpp_cast(cpp_to_device_like(0L, values), type), values)
  gram <- if (is_streamed && nrow(x) >= ncol(x)) {
    function(block) multiply_by_blocked_gram(new_chunked_array(x, dim(x)), block)
  }
  new_block_operator(
    dim(x), function(block) x %*% block, function(block) crossprod(x, block), prototype,
    as.double(length(values)), is_streamed, gram
  )
}

#' @param x A distributed matrix.
#' @noRd
make_distributed_operator <- function(x) {
  is_transposed <- x@transposed
  if (is_transposed) x <- t(x)
  type <- if (x@type %in% c("float", "double")) x@type else get_default_real_type()
  has_device <- has_usable_device() && (type == "float" || deviceHasDouble())
  operator <- new_block_operator(
    dim(x), function(block) x %*% to_host(block),
    function(block) crossprod(x, if (is_distributed(block)) block else to_host(block)),
    if (has_device) vclVector(0, type = type) else 0, prod(dim(x)), TRUE,
    function(block) multiply_by_blocked_gram(x, to_host(block)), type
  )
  c(if (is_transposed) transpose_operator(operator) else operator, is_transposed = is_transposed)
}

#' @param f,adjoint `function`.
#' @param dim `numeric(2)`.
#' @param type `character(1)` or `NULL`.
#' @noRd
make_function_operator <- function(f, adjoint, dim, type) {
  prototype <- vclVector(0, type = type)
  check_results <- function(f, name, row_count) {
    function(block) {
      result <- as_real_data(f(block), paste0(name, "(v)"))
      if (NROW(result) != row_count || length(result) != row_count * ncol(block)) {
        abort(
          "shape_error", "'", name, "' must return a ", format_count(row_count), " x ", ncol(block),
          " matrix for a block of ", ncol(block), " columns, not ", format_size(result)
        )
      }
      convert_like_prototype(result, prototype, c(row_count, ncol(block)))
    }
  }
  new_block_operator(
    dim, check_results(f, "x", dim[1L]), check_results(adjoint, "adjoint", dim[2L]), prototype, 0
  )
}

#' The operator of the transposed matrix
#' @param operator `list`.
#' @noRd
transpose_operator <- function(operator) {
  operator[c("multiply", "adjoint")] <- operator[c("adjoint", "multiply")]
  operator$dim <- rev(operator$dim)
  operator$gram <- NULL
  operator
}

#' Centres and scales the columns of an operator, by a correction to each product
#' @param operator `list`.
#' @param center,scale `numeric` or `NULL`.
#' @noRd
standardize_operator <- function(operator, center, scale) {
  check_nonzero_scales(scale)
  original <- operator
  prototype <- operator$prototype
  if (!is.null(center)) {
    shift <- convert_like_prototype(center, prototype, c(length(center), 1L))
    ones <- new_filled_block(1, prototype, c(operator$dim[1L], 1L))
  }
  if (!is.null(scale)) divisor <- convert_like_prototype(scale, prototype, NULL)
  operator$multiply <- function(block) {
    if (!is.null(scale)) block <- block / divisor
    image <- original$multiply(block)
    if (is.null(center)) image else image - ones %*% crossprod(shift, block)
  }
  operator$adjoint <- function(block) {
    image <- original$adjoint(block)
    if (!is.null(center)) image <- image - shift %*% crossprod(ones, block)
    if (is.null(scale)) image else image / divisor
  }
  operator$gram <- NULL
  c(operator, list(center = center, scale = scale))
}

#' Checks `center` or `scale`
#' @param value Any value.
#' @param name `character(1)`. The argument's name.
#' @param column_count `numeric(1)`.
#' @return `logical(1)`, or a host vector.
#' @noRd
as_column_adjustment <- function(value, name, column_count) {
  value <- to_host(value %||% FALSE)
  if (is.logical(value)) {
    return(as_flag(value, name))
  }
  if (!is.numeric(value) || length(value) != column_count || !all(is.finite(value))) {
    abort(
      "argument_error", "'", name, "' must be TRUE, FALSE, or ", format_count(column_count),
      " finite numbers, one for each column"
    )
  }
  c(value)
}

#' The values to subtract from the columns, or `NULL`
#' @param center The result of `as_column_adjustment()`.
#' @param means `numeric`. It is evaluated only if `center` is `TRUE`.
#' @noRd
resolve_column_centers <- function(center, means) {
  if (isTRUE(center)) means else if (!isFALSE(center)) center
}

#' The `mean` and the `sd` of each column, as host vectors, and the `row_count`
#' @param x A dense or sparse matrix on one device.
#' @noRd
compute_column_moments <- function(x) {
  moments <- if (is_sparse_backed(x)) {
    lapply(summarize_sparse_margin(x, 2L)[c("mean", "sd")], to_host)
  } else {
    download_column_moments(x, FALSE)[c("mean", "standard_deviation")]
  }
  list(
    mean = stats::setNames(moments[[1L]], colnames(x)),
    sd = if (nrow(x) > 1L) moments[[2L]] else 0, row_count = nrow(x)
  )
}

#' The root mean square deviation of each column from `center`, with the divisor n - 1
#' @param moments `list`, from `compute_column_moments()`.
#' @param center `numeric` or `NULL`.
#' @noRd
get_column_spreads <- function(moments, center) {
  weight <- sqrt(moments$row_count / max(moments$row_count - 1, 1))
  spreads <- compute_hypotenuse(moments$sd, (moments$mean - center %||% 0) * weight)
  stats::setNames(spreads, names(moments$mean))
}

#' @param scale `numeric` or `NULL`. The divisors of the columns.
#' @noRd
check_nonzero_scales <- function(scale) {
  constant <- which(scale == 0)
  if (length(constant) > 0L) {
    abort(
      "numerical_error", "cannot rescale a constant/zero column to unit variance: remove column ",
      toString(names(constant) %||% constant, width = 60L)
    )
  }
}

#' Converts a user's matrix to a real one on a device or a cluster
#' @param x Any value.
#' @param type `character(1)` or `NULL`.
#' @noRd
as_operator_matrix <- function(x, type) {
  if (is_sparse_backed(x) || inherits(x, "sparseMatrix")) {
    return(as_sparse_operator_matrix(x, type))
  }
  if (is_distributed(x)) {
    if (x@type %in% c("fcomplex", "dcomplex")) abort("type_error", "'x' must be real, not complex")
    if (!is.null(type) && type != x@type) stop_unsupported("another 'type'", x)
  } else {
    x <- as_dense_operator_matrix(x, type)
  }
  if (length(dim(x)) != 2L) {
    abort("shape_error", "'x' must be a matrix or a function, not of size ", format_size(x))
  }
  x
}

#' `as_operator_matrix()` of dense data. Other shapes than a matrix are returned unconverted.
#' @inheritParams as_operator_matrix
#' @noRd
as_dense_operator_matrix <- function(x, type) {
  # Such a matrix may be in a file, from which gpuMatrix() streams it.
  is_foreign <- isS4(x) && !is.atomic(x) && !is_container(x) && length(dim(x)) == 2L
  x <- as_real_data(if (is_foreign) gpuMatrix(x, type = type) else x, "x")
  if (!is_gpu_array(x) && is.matrix(x)) {
    gpuMatrix(x, type = type)
  } else if (is.null(type) || !is.matrix(x)) {
    x
  } else {
    new_gpu_object(cpp_cast(x, type), x, dim = dim(x), dimnames = dimnames(x))
  }
}

#' `as_operator_matrix()` of a sparse or lazy dense matrix
#' @inheritParams as_operator_matrix
#' @noRd
as_sparse_operator_matrix <- function(x, type) {
  if (is_sparse_backed(x) && (is.null(type) || type == typeof(x))) {
    x
  } else if (is_lazy_dense(x)) {
    attach_fill(gpuSparse(x@stored, type), x@fill, x@margin)
  } else {
    gpuSparse(x, type)
  }
}

#' The operator of `scale(x, center, scale)`
#' @param x The result of `as_operator_matrix()`.
#' @param center,scale Any values.
#' @noRd
make_matrix_operator <- function(x, center = FALSE, scale = FALSE) {
  center <- as_column_adjustment(center, "center", ncol(x))
  scale <- as_column_adjustment(scale, "scale", ncol(x))
  is_adjusted <- !isFALSE(center) || !isFALSE(scale)
  if (is_adjusted && is_sparse(x)) {
    # Unlike scale(), a correction to each product copies no entries.
    moments <- if (isTRUE(center) || isTRUE(scale)) compute_column_moments(x)
    center <- resolve_column_centers(center, moments$mean)
    scale <- if (isTRUE(scale)) get_column_spreads(moments, center) else if (!isFALSE(scale)) scale
    operator <- standardize_operator(make_local_operator(x), center, scale)
    return(c(operator, list(moments = moments)))
  }
  if (is_adjusted) x <- scale(x, center, scale)
  get_statistic <- function(value, name) if (!isFALSE(value)) to_host(attr(x, name))
  statistics <- list(
    center = get_statistic(center, "scaled:center"), scale = get_statistic(scale, "scaled:scale")
  )
  check_nonzero_scales(statistics$scale)
  c(if (is_distributed(x)) make_distributed_operator(x) else make_local_operator(x), statistics)
}

#' The operator of a function, centred and scaled
#' @param f `function`.
#' @param adjoint,dim,center,scale,type As for `gpuSvds()`.
#' @noRd
make_svds_function_operator <- function(f, adjoint, dim, center, scale, type) {
  if (!is.function(adjoint) || !is.numeric(dim) || length(dim) != 2L) {
    abort("argument_error", "if 'x' is a function, 'adjoint' must be one, and 'dim' two numbers")
  }
  dim <- vapply(dim, as_id, 0, "dim", USE.NAMES = FALSE)
  operator <- make_function_operator(f, adjoint, dim, type)
  center <- as_column_adjustment(center, "center", dim[2L])
  scale <- as_column_adjustment(scale, "scale", dim[2L])
  if (isTRUE(scale)) abort("argument_error", "if 'x' is a function, 'scale' must hold the divisors")
  ones <- new_filled_block(1, operator$prototype, c(dim[1L], 1L))
  center <- resolve_column_centers(center, c(to_host(operator$adjoint(ones))) / dim[1L])
  standardize_operator(operator, center, if (!isFALSE(scale)) scale)
}
