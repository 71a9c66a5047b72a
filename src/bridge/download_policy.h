// options(gpuR.download), which applies to the downloads that the user did not request.
#pragma once

#include "graph/array.h"

namespace gpur {

// Whether an implicit download signals no condition.
bool allows_implicit_downloads();

// Signals the condition that the option selects for an implicit download of `array`.
void report_implicit_download(const Array& array);

}  // namespace gpur
