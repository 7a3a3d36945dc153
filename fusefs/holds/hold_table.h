#pragma once

#include <tsl/robin_map.h>

#include <list>

#include "fusefs/holds/hold.h"
#include "fusefs/holds/limits.h"

namespace storhfs {

/// The holds of one process or session, as many as fit. Of the others it keeps a stamp. Not thread-safe.
template <typename Hold>
class HoldTable : Pinned {
 public:
  struct Entry {
    HoldKey key;
    Hold hold;
    std::uint64_t bytes = 0;
  };

  /// `began` is before the first open.
  explicit HoldTable(WallTime began) : began_(began) {}

  [[nodiscard]] std::uint64_t bytes() const { return bytes_ + (stamps_.size() * kStampBytes); }
  [[nodiscard]] std::size_t records() const { return entries_.size() + stamps_.size(); }

  /// Null if there is none, or it was dropped.
  [[nodiscard]] const Hold* find(HoldKey key) const {
    const auto place = places_.find(key);
    return place != places_.end() ? &place->second->hold : nullptr;
  }

  /// Empty if nothing is known of the record.
  [[nodiscard]] std::optional<Hold> copy_of(HoldKey key) const {
    if (const Hold* hold = find(key)) return *hold;
    const auto dropped = dropped_of(key);
    return dropped ? std::optional(Hold{.dropped = dropped}) : std::nullopt;
  }

  [[nodiscard]] bool knows(HoldKey key) const { return places_.contains(key) || dropped_of(key); }

  /// Makes the hold if need be. It is then the last to be dropped.
  void change(HoldKey key, FunctionRef<void(Hold&)> edit) {
    const auto [place, is_new] = places_.try_emplace(key);
    if (is_new) {
      place.value() = entries_.insert(entries_.end(), {key, {.dropped = dropped_of(key)}});
      if (place->second->hold.dropped) stamps_.erase(key);
    } else {
      entries_.splice(entries_.end(), entries_, place->second);
    }
    Entry& entry = entries_.back();
    edit(entry.hold);
    count(entry);
    while (bytes_ > hold_limits::kMostBytesOfOne && entries_.size() > 1) drop_oldest();
    if (bytes_ > hold_limits::kMostBytesOfOne && entry.hold.shrink()) count(entry);
  }

  /// Frees something, whatever is left.
  void drop_oldest() {
    if (entries_.empty() || stamps_.size() == hold_limits::kMostStamps) {
      stamps_ = Stamps();
      has_lost_stamps_ = true;
    }
    if (entries_.empty()) return;
    const Entry& oldest = entries_.front();
    if (const auto left = oldest.hold.remains(); left && left->unchanged_since == WallTime::min())
      stamps_[oldest.key] = left->stamp;
    bytes_ -= oldest.bytes;
    places_.erase(oldest.key);
    entries_.pop_front();
  }

 private:
  friend class HoldingsCodec;
  // Flat maps, since a search passes through them at every open.
  using Stamps = tsl::robin_map<HoldKey, std::uint64_t>;

  static constexpr std::uint64_t kStampBytes = 64;

  [[nodiscard]] std::optional<DroppedVersion> dropped_of(HoldKey key) const {
    if (const auto stamp = stamps_.find(key); stamp != stamps_.end()) return DroppedVersion{stamp->second};
    return has_lost_stamps_ ? std::optional(DroppedVersion{.unchanged_since = began_}) : std::nullopt;
  }

  void count(Entry& entry) {
    bytes_ -= entry.bytes;
    bytes_ += entry.bytes = entry.hold.bytes();
  }

  WallTime began_;
  std::list<Entry> entries_;  // Oldest first.
  tsl::robin_map<HoldKey, typename std::list<Entry>::iterator> places_;
  std::uint64_t bytes_ = 0;
  Stamps stamps_;
  bool has_lost_stamps_ = false;
};

}  // namespace storhfs
