// Chooses another device for a call whose operands no device can hold; see docs/fallback.md.
#pragma once

#include <functional>

#include "bridge/r_call.h"
#include "graph/array.h"

namespace gpur {

// The pseudo-device on which R computes. Its context follows those of the OpenCL devices.
Device& get_host_device();

// get_current_device(), or the host device if there is none and options(gpuR.fallback) allows it.
Device& get_default_device();

// get_context_device(), with the same fallback. It also accepts the context of the host device.
Device& find_context_device(int id);

// Where doubles go from a device that has none: the best OpenCL device that has, or the host.
Device& get_double_device();

// Whether `device` is that one, and arrays have been put there. They then move as calls need them.
bool is_fallback_device(const Device& device);

// Set while a call is repeated with all of its operands on one device.
inline Device* forced_device = nullptr;

// Returns body(). If that needs doubles on a device that has none, or combines such a device with
// its fallback, it is repeated on a device that can hold all of its operands.
SEXP run_with_placement(const std::function<SEXP()>& body);

// The device on which the current call uses an operand that is on `device`.
inline Device& place_device(Device& device) {
  return forced_device != nullptr && (!device.info().has_double || is_fallback_device(device))
             ? *forced_device
             : device;
}

// `array` on place_device(array.device()).
Array place_operand(Array array);

// Signals the session's one warning, if a call has fallen back and it is still due. It may jump.
void signal_fallback_warning();

}  // namespace gpur
