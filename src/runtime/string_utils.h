#pragma once

#include <string>
#include <string_view>

namespace gpur {

inline bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

inline bool ends_with(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

// Whether the space-separated list `words` contains `word`.
inline bool contains_word(const std::string& words, const std::string& word) {
  return (" " + words + " ").find(" " + word + " ") != std::string::npos;
}

// Removes the white space and NUL bytes that drivers and ICD files leave at either end.
inline std::string trim(const std::string& padded) {
  constexpr std::string_view padding(" \t\r\n\0", 5);
  const std::size_t first = padded.find_first_not_of(padding);
  if (first == std::string::npos) return "";
  return padded.substr(first, padded.find_last_not_of(padding) + 1 - first);
}

}  // namespace gpur
