#pragma once

#include <cstddef>

#include "engine/util/time.h"

// The sizes and times by which requests are read.

namespace storhfs::kernel_limits {

/// The most that the kernel sends by default.
inline constexpr unsigned kLargestWrite = 1U << 20U;
/// A write with its headers. The kernel refuses to read a request into a smaller buffer.
inline constexpr std::size_t kLargestRequest = kLargestWrite + 4096;
/// As programs use. The daemon prepares the next reply while the kernel takes in the last.
inline constexpr std::size_t kOwnListingBytes = std::size_t{32} << 10U;
/// When an answer takes this long, another worker takes over the reading of requests.
inline constexpr Duration kSlowAnswer = std::chrono::milliseconds(2);
/// Waking another worker costs the callers more than waiting for a quicker answer does.
inline constexpr Duration kWorthAnotherWorker = std::chrono::microseconds(50);
/// After this many requests in a row, a caller counts as alone. It is more than one save takes, or a writer
/// among others would keep the turn while it waits for the disk.
inline constexpr std::size_t kAlone = 32;

}  // namespace storhfs::kernel_limits
