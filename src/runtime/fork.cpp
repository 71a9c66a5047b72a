#include "runtime/fork.h"

#ifndef _WIN32
#include <pthread.h>
#endif

#include "runtime/error.h"

namespace gpur {
namespace {
bool has_initialized_driver = false, is_forked = false;
}  // namespace

void register_fork_handler() {
  has_initialized_driver = true;
#ifndef _WIN32
  [[maybe_unused]] static const int registration_status =
      pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
#endif
}

bool is_forked_child() { return is_forked; }

bool owns_drivers() { return has_initialized_driver && !is_forked; }

void require_not_forked() {
  if (!is_forked) return;
  fail(error_code::fork,
       "this process was forked (as by mclapply) after its parent had used OpenCL, and cannot use "
       "a device. Use a socket cluster, such as parallel::makeCluster(), or fork before the first "
       "use of gpuR.");
}

}  // namespace gpur
