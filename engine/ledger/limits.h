#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/util/time.h"

namespace storhfs::ledger_limits {

/// Past this many changes, it is cheaper to check the records that are in use.
inline constexpr std::size_t kMostRecordsInInbox = 4096;
/// A compaction may move a record's line between finding and reading it. Each further attempt trusts less.
inline constexpr int kReadAttempts = 4;

/// By verify, whose report on a file of rubbish would otherwise be as long as the file.
inline constexpr std::size_t kMostLinesNamed = 100;

/// Bad lines of one file. storh cuts the file at the first anyway.
inline constexpr std::size_t kMostDamageNamed = 10;

/// A snapshot keeps a log in memory, so that its records' times hold still, unless it has had no line for
/// this long.
inline constexpr Duration kQuietAfter = std::chrono::days(7);

/// Each edit of a pending job writes the jobs behind it again. One process must not fill the disk that way.
/// The refusal names this size.
inline constexpr std::uint64_t kMostCopiedForEdits = std::uint64_t{64} << 20U;

}  // namespace storhfs::ledger_limits
