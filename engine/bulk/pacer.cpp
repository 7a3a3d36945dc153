#include "engine/bulk/pacer.h"

#include <algorithm>

namespace storhfs {

std::size_t Pacer::batch_size() const {
  const Lock lock(mutex_);
  return batch_size_;
}

Instant Pacer::next_turn() const {
  const Lock lock(mutex_);
  return next_turn_;
}

void Pacer::held(std::size_t size, Duration time) {
  using namespace bulk_limits;
  const Lock lock(mutex_);
  next_turn_ = std::chrono::steady_clock::now() + kTurnOfOthers;
  shortest_hold_ = std::min(shortest_hold_, time);
  // On a disk whose syncs alone take too long, smaller batches would only mean more of them.
  const Duration fair = std::max(kFairHold, 2 * shortest_hold_);
  const auto fitting =
      static_cast<std::size_t>(fair * size / std::max(time, fair / static_cast<int>(kFastestGrowth)));
  // A batch that was not full and not slow says nothing against the size.
  batch_size_ = std::clamp(time > fair ? std::min(fitting, batch_size_) : std::max(fitting, batch_size_),
                           kSmallestBatch, kLargestBatch);
}

}  // namespace storhfs
