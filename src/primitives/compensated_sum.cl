// Adds x to sum, and the rounding error of that to error (Knuth's two-sum). The pair is about as
// accurate as R's long double sums, whatever the order.
#define ADD_COMPENSATED(type, sum, error, x)             \
  {                                                      \
    const type total_ = sum + (x), part_ = total_ - sum; \
    error += (sum - (total_ - part_)) + ((x)-part_);     \
    sum = total_;                                        \
  }
