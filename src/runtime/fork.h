// A driver's threads and locks do not survive fork(), so a child must never call a driver that its
// parent has initialized.
#pragma once

namespace gpur {

// Call it once a driver has been initialized.
void register_fork_handler();

bool is_forked_child();

// Whether this process, and not its parent, has initialized a driver.
bool owns_drivers();

// Throws error_code::fork if is_forked_child().
void require_not_forked();

}  // namespace gpur
