# Tiny, tall, wide and ragged products, for which the kernel was not tuned. Each row of shapes.csv
# is an m x n result with inner dimension k.
shapes <- utils::read.csv(file.path(topic_directory, "shapes.csv"))
if (!is_gpu()) shapes <- shapes[with(shapes, 1 * m * n * k < 4e9 & 1 * (m + n) * k < 6e7), ]

for (row in split(shapes, seq_len(nrow(shapes)))) {
  make_operand <- function(rows, cols, is_transposed) {
    shape <- if (is_transposed) c(cols, rows) else c(rows, cols)
    make_random_matrix(shape[1L], shape[2L], row$type)
  }
  symmetric <- row$form == "symmetric"
  product <- if (symmetric) crossprod else get(row$form)
  a <- make_operand(row$m, row$k, symmetric || row$form == "crossprod")
  b <- if (symmetric) a else make_operand(row$k, row$n, row$form == "tcrossprod")
  case <- with(row, sprintf("%s %s, %d x %d x %d", type, form, m, n, k))
  measure_case(case, product(a, b))
  if (!is_gpu()) {
    a <- as.matrix(a)
    b <- if (!symmetric) as.matrix(b)
    measure_peer(case, "base R", product(a, b))
  }
}
