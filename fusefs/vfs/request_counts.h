#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "engine/util/histogram.h"

namespace storhfs {

/// How many requests of each kind the kernel has sent, and how they went.
class RequestCounts {
 public:
  /// Above every errno.
  static constexpr std::size_t kErrnos = 256;

  /// `kinds` outlives this object.
  explicit RequestCounts(std::span<const std::string_view> kinds)
      : kinds_(kinds), counts_(kinds.size()), times_(kinds.size()) {}

  void add(std::size_t kind) { counts_[kind].fetch_add(1, std::memory_order_relaxed); }
  void add_answer(std::size_t kind, Duration time) { times_[kind].add(time); }
  void add_failure(int code) { ++failures_[static_cast<std::size_t>(code) % kErrnos]; }

  [[nodiscard]] std::span<const std::string_view> kinds() const { return kinds_; }
  [[nodiscard]] std::uint64_t count(std::size_t kind) const { return counts_[kind]; }
  [[nodiscard]] const Histogram& times(std::size_t kind) const { return times_[kind]; }
  [[nodiscard]] std::uint64_t failures(std::size_t code) const { return failures_[code]; }

  /// Whether every worker is answering, so that a new request would wait to be read.
  [[nodiscard]] bool workers_busy() const { return idle_workers_ <= 0; }
  void add_idle_workers(std::ptrdiff_t count) { idle_workers_.fetch_add(count, std::memory_order_relaxed); }

 private:
  std::span<const std::string_view> kinds_;
  std::vector<std::atomic<std::uint64_t>> counts_;
  std::vector<Histogram> times_;
  std::array<std::atomic<std::uint64_t>, kErrnos> failures_{};
  std::atomic<std::ptrdiff_t> idle_workers_ = 0;  // With those that may yet be started.
};

}  // namespace storhfs
