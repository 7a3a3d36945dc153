#include "engine/util/hash.h"

#include <fmt/format.h>
#include <xxhash.h>

namespace storhfs {

std::uint64_t strong_hash(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string xxh128_hex(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::uint32_t xxh32(std::string_view text) { return XXH32(text.data(), text.size(), 0); }

}  // namespace storhfs
