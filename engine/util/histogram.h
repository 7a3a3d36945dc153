#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "engine/util/time.h"

namespace storhfs {

/// Counts how long something took, by powers of ten. Thread-safe.
class Histogram {
 public:
  static constexpr auto kBounds = std::to_array<std::chrono::microseconds>(
      {std::chrono::microseconds(10), std::chrono::microseconds(100), std::chrono::milliseconds(1),
       std::chrono::milliseconds(10), std::chrono::milliseconds(100), std::chrono::seconds(1),
       std::chrono::seconds(10), std::chrono::seconds(100)});

  void add(Duration time) {
    const auto bucket = std::ranges::lower_bound(kBounds, time, std::less<>()) - kBounds.begin();
    counts_[static_cast<std::size_t>(bucket)].fetch_add(1, std::memory_order_relaxed);
    total_.fetch_add(time.count(), std::memory_order_relaxed);
  }

  /// Of the times above the bound before this one, and up to this one. After the last bound come all others.
  [[nodiscard]] std::uint64_t count(std::size_t bucket) const { return counts_[bucket]; }
  [[nodiscard]] Duration total() const { return Duration(total_); }

 private:
  std::array<std::atomic<std::uint64_t>, kBounds.size() + 1> counts_{};
  std::atomic<Duration::rep> total_ = 0;
};

}  // namespace storhfs
