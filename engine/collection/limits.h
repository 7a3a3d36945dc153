#pragma once

#include <cstddef>
#include <cstdint>

namespace storhfs::collection_limits {

/// A damaged store could otherwise fill the memory with them.
inline constexpr std::size_t kMostFindings = 500;

/// While someone holds a bookmark, this many removed ids can still be found by their fingerprints.
inline constexpr std::size_t kMostDeparted = 1'000'000;

/// A batch is checked before the lock is taken and again under it. So more than a batch of results is kept.
inline constexpr std::size_t kPassedRecordsKept = 8192;

/// A version has a hash of this much of the record, so that its cost does not grow with the record.
inline constexpr std::uint64_t kDigestedBytes = std::uint64_t{256} << 10U;

}  // namespace storhfs::collection_limits
