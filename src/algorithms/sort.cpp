#include "algorithms/sort.h"

#include "algorithms/radix_sort.h"
#include "array/na.h"
#include "exec/scheduler.h"

namespace gpur {
namespace {

// Appends real keys whose lexicographic order is the order of `key`.
void append_real_keys(std::vector<SortKey>& real_keys, const SortKey& key) {
  const Array& z = key.values;
  if (!is_complex(z.type())) return real_keys.push_back(key);
  evaluate(z);
  const Array na = make_constant(z.device(), to_real_dtype(z.type()), na_double());
  for (const char* part : {"Re", "Im"}) {
    const Array component = elementwise(part, {z});
    real_keys.push_back({elementwise("ifelse", {elementwise("is.na", {z}), na, component}),
                         key.decreasing, key.na_first});
  }
}

// Sorts from the last key to the first; each sort is stable, so it keeps the order of ties.
SortResult sort_lexicographically(const std::vector<SortKey>& keys, Size rows) {
  std::vector<SortKey> real_keys;
  for (const SortKey& key : keys) append_real_keys(real_keys, key);
  SortResult sorted = radix_sort(real_keys.back(), rows, true, std::nullopt);
  for (auto real_key = real_keys.rbegin() + 1; real_key != real_keys.rend(); ++real_key) {
    real_key->values = gather(real_key->values, sorted.indices);
    sorted = radix_sort(*real_key, rows, true, sorted.indices);
  }
  const Array& first = keys.front().values;
  if (is_complex(first.type())) sorted.values = gather(first, sorted.indices);
  return sorted;
}

}  // namespace

SortResult sort_columns(const SortKey& key, Size rows, bool with_indices) {
  if (is_complex(key.values.type())) return sort_lexicographically({key}, rows);
  return radix_sort(key, rows, with_indices, std::nullopt);
}

SortResult sort_by_keys(const std::vector<SortKey>& keys) {
  return sort_lexicographically(keys, keys.at(0).values.length());
}

}  // namespace gpur
