// For each row of a matrix, the 1-based index of its maximum; NA if the row has a missing value;
// or 0 if base R's max.col() may draw a random number for it. Base R draws whenever an element is
// within 1e-5 times the row's largest finite magnitude of the running maximum. The tolerance here
// is a little wider, to cover rounding.
#if IS_FLOATING
#define SCORE T
#else
#define SCORE float
#endif

__kernel void find_untied_maxima(__global int* restrict indices, long rows, long cols,
                                 INPUT_PARAMETERS) {
  const long row = get_global_id(0);
  if (row >= rows) return;
  SCORE largest_magnitude = 0, smallest_gap = INFINITY, maximum = 0;
  int max_index = 0;
  bool has_missing = false;
  for (long col = 0; col < cols; col++) {
    const T element = READ(col * rows + row);
    const SCORE score = element;
    has_missing |= is_missing(element);
    if (isfinite(score)) largest_magnitude = fmax(largest_magnitude, fabs(score));
    if (col > 0) smallest_gap = score == maximum ? 0 : fmin(smallest_gap, fabs(score - maximum));
    if (col == 0 || score > maximum) {
      maximum = score;
      max_index = col + 1;
    }
  }
  indices[row] = has_missing ? NA_int : smallest_gap <= largest_magnitude * 1.1e-5f ? 0 : max_index;
}
