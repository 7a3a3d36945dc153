#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace storhfs {

/// How many requests of each kind the kernel has sent.
class RequestCounts {
 public:
  /// `kinds` outlives this object.
  explicit RequestCounts(std::span<const std::string_view> kinds) : kinds_(kinds), counts_(kinds.size()) {}

  void add(std::size_t kind) { counts_[kind].fetch_add(1, std::memory_order_relaxed); }

  [[nodiscard]] std::span<const std::string_view> kinds() const { return kinds_; }
  [[nodiscard]] std::uint64_t count(std::size_t kind) const { return counts_[kind]; }

  /// Whether every worker is answering, so that a new request would wait to be read.
  [[nodiscard]] bool workers_busy() const { return idle_workers_ <= 0; }
  void add_idle_workers(std::ptrdiff_t count) { idle_workers_.fetch_add(count, std::memory_order_relaxed); }

 private:
  std::span<const std::string_view> kinds_;
  std::vector<std::atomic<std::uint64_t>> counts_;
  std::atomic<std::ptrdiff_t> idle_workers_ = 0;  // With those that may yet be started.
};

}  // namespace storhfs
