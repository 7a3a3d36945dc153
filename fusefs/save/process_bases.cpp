#include "fusefs/save/process_bases.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "engine/util/hash.h"

namespace storhfs {

std::uint64_t stamp_of(const FileStat& stat) {
  // Not the size, which depends on the presentation.
  const std::array parts = {stat.inode, static_cast<std::uint64_t>(stat.mtime.time_since_epoch().count())};
  return strong_hash(std::as_bytes(std::span(parts)));
}

Sightings* ProcessBases::find(BaseKey key) {
  const auto found = places_.find(key);
  return found == places_.end() ? nullptr : &*found->second;
}

void ProcessBases::change(BaseKey key, FunctionRef<void(Sightings&)> edit) {
  constexpr std::uint64_t kOverhead = 512;
  const auto [place, is_new] = places_.try_emplace(key);
  if (is_new) {
    place->second = sightings_.insert(sightings_.end(), {.key = key});
  } else {
    sightings_.splice(sightings_.end(), sightings_, place->second);
  }
  Sightings& seen = sightings_.back();
  bytes_ -= seen.cost;
  edit(seen);
  seen.cost = kOverhead + (seen.removed ? seen.removed->stat().size : 0);
  for (const auto& version : seen.versions) seen.cost += version.content()->stat().size;
  bytes_ += seen.cost;
}

void ProcessBases::shrink_to(std::uint64_t most) {
  while (bytes_ > most && sightings_.size() > 1) drop_oldest();
}

void ProcessBases::drop_oldest() {
  constexpr std::size_t kMostDropped = 65'536;
  const bool has_bytes = !sightings_.empty();
  if (has_bytes) {
    const Sightings& oldest = sightings_.front();
    // The stamp of what it only saved is not worth the search that a long restore would then make for each
    // file.
    if (oldest.last_read && !oldest.versions.empty())
      dropped_.push_back({oldest.key, stamp_of(oldest.versions.back().content()->stat())});
    bytes_ -= oldest.cost;
    places_.erase(oldest.key);
    sightings_.pop_front();
  }
  if (!dropped_.empty() && (!has_bytes || dropped_.size() > kMostDropped)) {
    dropped_.pop_front();
    has_lost_stamps_ = true;
  }
}

std::optional<std::uint64_t> ProcessBases::dropped_stamp(BaseKey key) const {
  const auto found = std::ranges::find(dropped_.rbegin(), dropped_.rend(), key, &Dropped::key);
  if (found != dropped_.rend()) return found->stamp;
  return has_lost_stamps_ ? std::optional<std::uint64_t>(0) : std::nullopt;
}

}  // namespace storhfs
