#include "engine/base/hash.h"

#include <xxhash.h>

namespace storhfs {

std::uint64_t strong_hash(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace storhfs
