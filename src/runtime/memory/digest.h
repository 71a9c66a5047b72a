#pragma once

#include <cstdint>
#include <string_view>

namespace gpur {

// A non-cryptographic hash that always changes if one 8-byte word does. A large range is hashed on
// several threads, whose number does not affect the result.
std::uint64_t compute_digest(std::string_view bytes);

}  // namespace gpur
