#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace storhfs {

inline constexpr std::uint64_t kFnvOffsetBasis = 0xcbf29ce484222325;

/// FNV-1a, 64 bits. Pass an earlier result as `hash` to continue it.
inline std::uint64_t fnv1a(std::span<const std::byte> bytes, std::uint64_t hash = kFnvOffsetBasis) {
  for (const std::byte byte : bytes) hash = (hash ^ std::to_integer<std::uint64_t>(byte)) * 0x100000001b3;
  return hash;
}

/// XXH3, 64 bits: for values that must not collide.
std::uint64_t strong_hash(std::span<const std::byte> bytes, std::uint64_t seed = 0);

inline std::uint64_t strong_hash(std::string_view text, std::uint64_t seed = 0) {
  return strong_hash(std::as_bytes(std::span(text)), seed);
}

/// XXH3's 128 bits in hex, high half first, as PHP prints them.
std::string xxh128_hex(std::string_view text);
std::uint32_t xxh32(std::string_view text);

}  // namespace storhfs
