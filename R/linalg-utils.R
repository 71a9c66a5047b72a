# Helpers shared by the methods for the factorisations.

#' @param x A vector or matrix.
#' @param name `character(1)`. The argument's name.
#' @noRd
check_square <- function(x, name) {
  if (cpp_nrow(x) != cpp_ncol(x)) {
    abort("shape_error", "'", name, "' must be a square matrix, not ", format_matrix_shape(x))
  }
}

#' Whether work on these operands is in single precision
#' @param ... Vectors and matrices, on the host or the device.
#' @noRd
is_single_precision <- function(...) {
  single <- FALSE
  for (value in list(...)) {
    type <- if (cpp_is_device(value)) cpp_get_dtype(value) else ""
    if (type == "double" || type == "dcomplex") {
      return(FALSE)
    }
    single <- single || type == "float" || type == "fcomplex"
  }
  single
}

#' Uploads a base R result, with its attributes, to the device and in the precision of `prototype`
#' @param value Any value; an unsupported one is returned unchanged.
#' @param prototype A gpuR object.
#' @noRd
to_device_like <- function(value, prototype) {
  if (cpp_is_supported(value)) {
    cpp_copy_attributes(cpp_to_device_like(value, prototype), value, prototype)
  } else {
    value
  }
}
