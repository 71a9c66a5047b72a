// Connects the core to this R session: its garbage collector, its interrupts and its options.
#pragma once

namespace gpur {

void install_host_callbacks();

}  // namespace gpur
