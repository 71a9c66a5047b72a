// The latest uploads of with_gpu()'s base R operands. An entry holds no reference to its vector,
// which R may therefore free, or modify in place. It is found by the address of the elements, and
// used only if no write to them has occurred.
#pragma once

#include <Rcpp/Lightest>

#include "graph/array.h"

namespace gpur {

// The elements of the base R vector `x` on `device`, or borrowed on the host if they do not fit.
Array upload_with_cache(SEXP x, Device& device);

// Whether upload_with_cache() is likely to transfer nothing. It takes constant time.
bool has_cached_operand(SEXP x);

// Drops the entries that only the cache holds, until `device` uses at most `target_bytes`.
void evict_cached_operands(Device& device, std::uint64_t target_bytes);

void clear_operand_cache();

}  // namespace gpur
