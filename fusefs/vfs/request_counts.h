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

 private:
  std::span<const std::string_view> kinds_;
  std::vector<std::atomic<std::uint64_t>> counts_;
};

}  // namespace storhfs
