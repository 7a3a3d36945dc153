#pragma once

#include <cstddef>
#include <map>
#include <unordered_map>

namespace storhfs {

/// Drops the dead entries of a map, but only each time the map has doubled, so that an insertion costs
/// constant time on average. Not thread-safe.
class Sweeper {
 public:
  /// Call it before an insertion.
  template <typename Map, typename IsDead>
  void sweep(Map& map, const IsDead& is_dead) {
    sweep_entries(map, [&](const auto& entry) { return is_dead(entry.second); });
  }

  /// The same, where the key matters too.
  template <typename Map, typename IsDead>
  void sweep_entries(Map& map, const IsDead& is_dead) {
    if (map.size() < next_size_) return;
    std::erase_if(map, is_dead);
    next_size_ = 2 * (map.size() + 1);
  }

  /// For a map of weak pointers.
  template <typename Map>
  void sweep_expired(Map& map) {
    sweep(map, [](const auto& weak) { return weak.expired(); });
  }

 private:
  std::size_t next_size_ = 0;
};

}  // namespace storhfs
