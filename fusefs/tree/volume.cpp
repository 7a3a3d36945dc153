#include "fusefs/tree/volume.h"

#include "fusefs/tree/limits.h"

namespace storhfs {

Saves& Volume::writable() const {
  if (saves == nullptr) throw Error(EROFS, "a snapshot can only be read");
  return *saves;
}

std::optional<Duration> Volume::ttl(bool polled) const {
  if (caches.ttl || !polled) return caches.ttl;
  // Polling cannot see a file that is rewritten in place, or a chmod.
  return std::max<Duration>(tree_limits::kLeastPolledTtl, 10 * store.watcher().poll_interval());
}

std::shared_ptr<const Volume> Volume::snapshot(const std::string& below, std::string at,
                                               bool for_copying) const {
  struct Owner {
    Owner(const Volume& live, const std::string& path, std::string shown)
        : frozen(live.store, path),
          // A snapshot is mostly read once and dropped. It would only fill the cache, and reading ahead might
          // outlive it.
          volume{frozen,         std::move(shown),    live.kernel,
                 live.scheduler, live.reserved_names, {.fields = live.caches.fields, .ttl = live.caches.ttl},
                 nullptr,        live.presentation} {}
    Store frozen;
    Volume volume;
  };
  const auto owner = std::make_shared<Owner>(*this, below, std::move(at));
  owner->volume.is_for_copying = for_copying;
  if (for_copying) owner->volume.presentation = {};
  return {owner, &owner->volume};
}

}  // namespace storhfs
