#pragma once

#include <sys/types.h>
#include <cstdint>
#include <set>
#include "engine/os/file.h"

namespace storhfs {

/// The other processes on this machine that have a file open.
struct Openers {
  enum class Found : std::uint8_t { kNone, kSome, kUnknown };

  Found found = Found::kNone;
  /// Those that /proc lets us see.
  std::set<pid_t> pids;

  /// `file` is open for reading only.
  static Openers for_writing(const File& file);
};

}  // namespace storhfs
