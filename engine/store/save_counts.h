#pragma once

#include <atomic>
#include <cstdint>

#include "engine/collection/mutation.h"

namespace storhfs {

/// What has become of the puts that this process has committed. Thread-safe.
struct SaveCounts {
  std::atomic<std::uint64_t> stored = 0;
  std::atomic<std::uint64_t> merged = 0;
  std::atomic<std::uint64_t> unchanged = 0;

  void add(const Outcome& outcome) {
    if (std::holds_alternative<Unchanged>(outcome)) ++unchanged;
    if (std::holds_alternative<Applied>(outcome)) ++(was_merged(outcome) ? merged : stored);
  }
};

}  // namespace storhfs
