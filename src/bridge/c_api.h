// The functions behind inst/include/gpuR_api.h, which documents them.
#pragma once

struct gpuR_api;

namespace gpur {

const gpuR_api* get_c_api();

}  // namespace gpur
