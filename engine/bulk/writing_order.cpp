#include "engine/bulk/writing_order.h"

#include <algorithm>
#include <cstdint>
#include <unordered_map>

namespace storhfs {
namespace {

/// Tarjan's search for strongly connected components. It does not recurse, since a chain may be a million
/// long.
class GroupSearch {
 public:
  explicit GroupSearch(const std::vector<std::vector<std::size_t>>& waits_for)
      : waits_for_(&waits_for), lowest_(waits_for.size(), kUnseen) {}

  std::vector<std::vector<std::size_t>> run() && {
    for (std::size_t record = 0; record < lowest_.size(); ++record) {
      if (lowest_[record] == kUnseen) enter(record);
      while (!trail_.empty()) step();
    }
    return std::move(groups_);
  }

 private:
  static constexpr std::size_t kUnseen = SIZE_MAX;
  static constexpr std::size_t kGrouped = SIZE_MAX - 1;

  struct Visit {
    std::size_t record;
    /// In `ungrouped_`.
    std::size_t place;
    std::size_t next_edge = 0;
  };

  void enter(std::size_t record) {
    lowest_[record] = ungrouped_.size();
    trail_.push_back({record, ungrouped_.size()});
    ungrouped_.push_back(record);
  }

  void step() {
    Visit& visit = trail_.back();
    const std::vector<std::size_t>& edges = (*waits_for_)[visit.record];
    if (visit.next_edge < edges.size()) {
      const std::size_t other = edges[visit.next_edge];
      if (lowest_[other] == kUnseen) {
        enter(other);
        return;
      }
      lowest_[visit.record] = std::min(lowest_[visit.record], lowest_[other]);
      ++visit.next_edge;
      return;
    }
    if (lowest_[visit.record] == visit.place) {
      const auto& group = groups_.emplace_back(ungrouped_.begin() + static_cast<std::ptrdiff_t>(visit.place),
                                               ungrouped_.end());
      for (const std::size_t record : group) lowest_[record] = kGrouped;
      ungrouped_.resize(visit.place);
    }
    trail_.pop_back();
  }

  const std::vector<std::vector<std::size_t>>* waits_for_;
  /// For each record, the lowest place in `ungrouped_` that it leads to.
  std::vector<std::size_t> lowest_;
  std::vector<std::size_t> ungrouped_;
  std::vector<Visit> trail_;
  std::vector<std::vector<std::size_t>> groups_;
};

}  // namespace

std::vector<std::vector<std::size_t>> groups_in_writing_order(std::span<const Claimant> claimants) {
  std::unordered_map<RecordId, std::size_t> numbers;
  for (const Claimant& claimant : claimants) {
    for (const RecordId& holder : claimant.holders) numbers.emplace(holder, SIZE_MAX);
  }
  for (std::size_t number = 0; number < claimants.size(); ++number) {
    if (const auto found = numbers.find(claimants[number].id); found != numbers.end()) found->second = number;
  }
  std::vector<std::vector<std::size_t>> waits_for(claimants.size());
  for (std::size_t number = 0; number < claimants.size(); ++number) {
    for (const RecordId& holder : claimants[number].holders) {
      if (const std::size_t other = numbers.at(holder); other != SIZE_MAX) waits_for[number].push_back(other);
    }
  }
  return GroupSearch(waits_for).run();
}

}  // namespace storhfs
