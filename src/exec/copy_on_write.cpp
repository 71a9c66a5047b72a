#include "exec/copy_on_write.h"

#include "exec/scheduler.h"

namespace gpur {

bool is_unshared(const Array& x) {
  launch_deferred_reduction();
  if (x.node().use_count() > 2) return false;
  evaluate(x);
  return x.node()->owns_buffer();
}

MatrixRef get_writable_view(const Array& x) {
  return is_unshared(x) ? evaluate(x) : copy_matrix(x).reshaped(x.length(), 1);
}

}  // namespace gpur
