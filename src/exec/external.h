// Transfers from a MatrixSource, one block at a time, so that host memory never holds all of it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "array/matrix_source.h"
#include "exec/region.h"

namespace gpur {

// `source` as an array of `type`: on the device as DType::int8 if every element has that form, or
// else in `type`. If it does not fit and `may_stream` is set, each use reads `source` again.
Array load_matrix(Device& device, const std::shared_ptr<MatrixSource>& source, DType type,
                  bool may_stream);

// The region of `source` whose elements `map` generates on indices below `length`, if there is one.
std::optional<Region> find_source_region(const MatrixSource& source, const IndexMap& map,
                                         Size length);

// Each `target` is contiguous. An index that is out of bounds yields NA.
void upload_region(const MatrixSource& source, const Region& region, const MatrixRef& target);
void upload_elements(const MatrixSource& source, const std::vector<Size>& indices,
                     const MatrixRef& target);
void upload_source(const MatrixSource& source, const MatrixRef& target);

// Copies all of `source` to host memory, with each element rounded to `type`.
void read_source(const MatrixSource& source, DType type, void* values, DType values_type);

}  // namespace gpur
