#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/util/time.h"

// The sizes and times by which commands' tasks go.

namespace storhfs::task_limits {

/// A step is short, so that a signal ends the command soon and no worker is taken for long.
inline constexpr std::size_t kEntriesPerStep = 1000;
inline constexpr std::size_t kBytesPerStep = std::size_t{4} << 20U;
inline constexpr std::size_t kRecordsPerStep = 2000;
inline constexpr Duration kLongestStep = std::chrono::milliseconds(200);
inline constexpr std::size_t kEventsPerStep = 256;
/// A command's changes are to show when it ends, but a busy directory must not hold it up for good.
inline constexpr Duration kKernelPatience = std::chrono::seconds(1);

/// More lines than these would hide the summary.
inline constexpr std::uint64_t kMostWarnings = 10;
inline constexpr std::uint64_t kMostNamed = 100;
/// Beyond this, a watch forgets the ids and compares all records.
inline constexpr std::size_t kMostUnreadChanges = 100'000;

/// What it can take to parse and compare a byte of a record.
inline constexpr std::uint64_t kMemoryPerByte = 32;
/// The most that one record is charged. It is over half of a user's share, so that the largest records can be
/// worked on, but only one at a time.
inline constexpr std::uint64_t kLargestParse = std::uint64_t{288} << 20U;
/// What a search of the history is charged.
inline constexpr std::size_t kHistoryMemory = std::size_t{8} << 20U;
/// It stands for the kernel's watches too, of which the daemon has only so many.
inline constexpr std::size_t kLeastWatchMemory = std::size_t{14} << 20U;

}  // namespace storhfs::task_limits
