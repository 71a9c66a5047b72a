#' Probability distributions
#'
#' The density, distribution and quantile functions of 14 families run on the device when the
#' argument or a parameter is a gpuR object, and are otherwise the functions of \pkg{stats}. They
#' are lazy and fuse like other elementwise work, and a [gpuFunction()] may call them. With `ncp`,
#' the operands are downloaded and \pkg{stats} computes the result.
#'
#' # Accuracy
#'
#' In double the relative error is below `1e-12`, also for the smallest representable probabilities
#' and for logarithms far beyond them. In float it is about `1e-5`, and a discrete quantile may be
#' one too small where `p` is that close to a step. The error of a log density near 0 is absolute.
#' With a very large shape, the rounding of the argument or of `x / scale` matters more than that.
#'
#' The results agree with R's to that accuracy, except where R's own are less accurate:
#' * densities, and binomial probabilities, whose parameters exceed about `1e4`;
#' * `qf()` and `qt()` near 0, `qt()` with `df < 1`, and far upper gamma and chi-squared quantiles;
#' * limits at an infinite argument or a shape of 0, where R's result may be `NaN`.
#'
#' Like R's, `qf()` takes a degree of freedom above `4e5` as infinite. A count is an integer if it
#' is within `1e-9` of one, relatively, as in current R. The warning about one that is not does not
#' print its value.
#' @param x,q,p `numeric`. Quantiles or probabilities.
#' @param mean,sd,meanlog,sdlog,location,scale,rate,shape,shape1,shape2,min,max `numeric`. The
#'   parameters, as in [stats::Distributions]. They are recycled with the first argument.
#' @param df,df1,df2,lambda,size,prob,mu,ncp `numeric`. Likewise.
#' @param log,log.p `logical(1)`. Whether densities and probabilities are logarithms.
#' @param lower.tail `logical(1)`. Whether probabilities are of values up to the quantile.
#' @return As for the function of \pkg{stats}; a gpuR object if an argument is one.
#' @name gpuR-distributions
#' @eval format_mask_tags(distribution_names)
#' @seealso [gpuRandom()], [gpuR-special]
#' @include stats-distributions-masks.R
#' @examplesIf nrow(listContexts()) > 0
#' z <- vclVector(c(-40, 0, 1.96))
#' pt(z, df = 1e4, log.p = TRUE)
#' qchisq(pchisq(z^2, 1, lower.tail = FALSE, log.p = TRUE), 1, lower.tail = FALSE, log.p = TRUE)
#' sum(dnbinom(vclVector(0:9), size = 2, mu = 3, log = TRUE))
NULL

# The parameters of each family of src/graph/operation.cpp. A suffix marks a second form.
distribution_forms <- list(
  norm = c("mean", "sd"), lnorm = c("meanlog", "sdlog"), logis = c("location", "scale"),
  exp = "rate", weibull = c("shape", "scale"), unif = c("min", "max"),
  gamma = c("shape", "rate"), gamma_scale = c("shape", "scale"), chisq = "df", pois = "lambda",
  beta = c("shape1", "shape2"), t = "df", f = c("df1", "df2"), binom = c("size", "prob"),
  nbinom = c("size", "prob"), nbinom_mu = c("size", "mu")
)
distribution_families <- sub("_.*", "", names(distribution_forms))
distribution_names <- paste0(c("d", "p", "q"), rep(unique(distribution_families), each = 3L))
distribution_flags <- c("lower.tail", "log", "log.p")

#' The forms of the family of a d, p or q function
#' @param name `character(1)`.
#' @noRd
get_distribution_forms <- function(name) {
  distribution_forms[distribution_families == substring(name, 2L)]
}

#' The parameters of a d, p or q function that some form lacks
#' @param name `character(1)`.
#' @noRd
list_optional_parameters <- function(name) {
  shared <- Reduce(intersect, get_distribution_forms(name))
  setdiff(names(formals(getExportedValue("stats", name)))[-1L], c(shared, distribution_flags))
}

#' The row of the operation table for a call, or `NULL` if there is none
#' @param name `character(1)`. A d, p or q function.
#' @param operand_names `character`. Its first parameter, and the others that have values.
#' @noRd
find_distribution_row <- function(name, operand_names) {
  distribution_rows[[paste(c(name, operand_names[-1L]), collapse = " ")]]
}

# Keyed by a function's name and the parameters of one form.
distribution_rows <- new.env(parent = emptyenv())
for (name in distribution_names) {
  for (form in names(get_distribution_forms(name))) {
    distribution_rows[[paste(c(name, distribution_forms[[form]]), collapse = " ")]] <-
      paste0(substr(name, 1L, 1L), form)
  }
}
rm(form)

#' Supplies the gamma distribution's rate, unless it or the scale is supplied
#' @param operands A named `list`: the first argument of any d, p or q function, and its parameters.
#' @param one The default, 1, as an element of that list.
#' @noRd
add_default_rate <- function(operands, one) {
  if (base::identical(names(operands)[-1L], "shape")) c(operands, list(rate = one)) else operands
}

#' Coerces a flag as the distribution functions do: any nonzero value is true
#' @param flag Any value.
#' @noRd
is_nonzero <- function(flag) !is.atomic(flag) || !base::identical(as.integer(flag[1L]), 0L)

#' A density, distribution or quantile function on the device
#' @param name `character(1)`. A function of stats.
#' @param arguments A named `list`, in the order of its parameters.
#' @noRd
evaluate_distribution <- function(name, arguments) {
  is_flag <- base::match(names(arguments), distribution_flags, 0L) > 0L
  operands <- add_default_rate(arguments[!is_flag], 1)
  flags <- arguments[is_flag]
  for (operand in operands) {
    if (is_container(operand)) {
      return(map_masked_function(name, operands, flags))
    }
  }
  call_stats <- function(...) {
    values <- c(stats::setNames(list(...), names(operands)), flags)
    call_with_args(getExportedValue("stats", name), values)
  }
  row <- find_distribution_row(name, names(operands))
  if (is.null(row)) {
    return(call_with_args(call_base_fallback, c(call_stats, unname(operands))))
  }
  if (is_nonzero(flags[[length(flags)]])) row <- paste0(row, ".log")
  settings <- if (length(flags) == 2L) list(if (is_nonzero(flags[[1L]])) 1L else -1L)
  apply_recycled(row, call_stats, `names<-`(operands, NULL), settings)
}

for (name in distribution_names) {
  assign(name, make_recycling_mask(
    name, "stats", "evaluate_distribution", distribution_flags, list_optional_parameters(name)
  ))
}
rm(name)
