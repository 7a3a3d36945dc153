#pragma once

#include <cstddef>

namespace storhfs::util_limits {

/// Log::once() forgets its topics at this many, so that damage to a large store cannot fill the memory.
inline constexpr std::size_t kMostTopics = 100'000;

}  // namespace storhfs::util_limits
