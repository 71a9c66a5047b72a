#include "runtime/memory/digest.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <numeric>
#include <vector>

#include "runtime/fork.h"
#include "runtime/host_callbacks.h"
#include "runtime/memory/process_limits.h"
#include "runtime/transfer/thread_pool.h"

namespace gpur {
namespace {

// Invertible in each argument. With one multiplication, a flipped sign bit would flip a single bit
// of the state, which a simple change to the next word could cancel.
std::uint64_t mix_word(std::uint64_t state, std::uint64_t word) {
  const std::uint64_t sum = state + word * 0xd6e8feb86659fd93U;
  return (sum << 29 | sum >> 35) * 0x9e3779b97f4a7c15U;
}

// Eight independent lanes hide the latency of the multiplications.
std::uint64_t hash_chunk(std::string_view bytes) {
  using Lanes = std::array<std::uint64_t, 8>;
  Lanes states{};
  const auto mix_block = [&](std::size_t offset, std::size_t size) {
    Lanes words{};
    std::memcpy(words.data(), bytes.data() + offset, size);
#pragma GCC unroll 8
    for (std::size_t k = 0; k < words.size(); ++k) states[k] = mix_word(states[k], words[k]);
  };
  std::size_t offset = 0;
  for (; offset + sizeof(Lanes) <= bytes.size(); offset += sizeof(Lanes)) {
    mix_block(offset, sizeof(Lanes));
  }
  if (offset < bytes.size()) mix_block(offset, bytes.size() - offset);
  return std::accumulate(states.begin(), states.end(), std::uint64_t{0}, mix_word);
}

std::size_t get_digest_thread_count(std::size_t chunk_count) {
  if (is_forked_child()) return 1;  // the pool's threads exist only in the parent
  constexpr std::size_t max_thread_count = 16;
  return std::min({chunk_count, max_thread_count, get_usable_cpu_count(),
                   static_cast<std::size_t>(get_host_callbacks().get_thread_limit())});
}

}  // namespace

std::uint64_t compute_digest(std::string_view bytes) {
  constexpr std::size_t chunk_size = std::size_t{512} << 10;
  if (bytes.size() <= chunk_size) return hash_chunk(bytes);
  std::vector<std::uint64_t> digests((bytes.size() + chunk_size - 1) / chunk_size);
  std::atomic<std::size_t> next_chunk{0};
  static ThreadPool thread_pool;
  thread_pool.run(get_digest_thread_count(digests.size()), [&](std::size_t) {
    for (std::size_t k = next_chunk++; k < digests.size(); k = next_chunk++) {
      digests[k] = hash_chunk(bytes.substr(k * chunk_size, chunk_size));
    }
  });
  return std::accumulate(digests.begin(), digests.end(), std::uint64_t{0}, mix_word);
}

}  // namespace gpur
