// A persistent cache of byte strings, which processes may share. A failed read is a miss, and a
// failed write is ignored.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpur {

std::optional<std::string> load_cached(const std::string& directory, std::string_view key);
void store_cached(const std::string& directory, std::string_view key, std::string_view contents);

}  // namespace gpur
