#pragma once

#include "engine/format/record_id.h"
#include "engine/util/hash.h"
#include "engine/util/mutex.h"
#include "engine/util/sweeper.h"
#include "engine/util/time.h"

#include <map>
#include <optional>

namespace storhfs {

/// After a refused save an editor writes its backup back. The record was never harmed, so that could only
/// undo what the application has written since. This class knows such a save by the hash of its bytes.
/// Thread-safe.
class PutBacks {
 public:
  static constexpr Duration kWindow = std::chrono::seconds(30);

  /// Someone has made a copy of this version by renaming or linking it.
  void backed_up(const RecordId& id, std::string_view bytes, Instant now) {
    const Lock lock(mutex_);
    entry(id, now) = {.backup = strong_hash(bytes), .until = now + kWindow};
  }
  /// `base` is the hash of the version that the refused save began from, if any.
  void refused(const RecordId& id, std::optional<std::uint64_t> base, Instant now) {
    const Lock lock(mutex_);
    Suspects& suspects = entry(id, now);
    if (suspects.until <= now) suspects = {};
    (suspects.backup ? suspects.last_base : suspects.backup) = base;
    suspects.until = suspects.refused_until = now + kWindow;
  }
  void forget(const RecordId& id) {
    const Lock lock(mutex_);
    records_.erase(id);
  }

  [[nodiscard]] bool expects(const RecordId& id, std::string_view bytes, Instant now) {
    const Lock lock(mutex_);
    const auto found = records_.find(id);
    if (found == records_.end() || now >= found->second.refused_until) return false;
    const std::uint64_t hash = strong_hash(bytes);
    return found->second.backup == hash || found->second.last_base == hash;
  }

 private:
  struct Suspects {
    std::optional<std::uint64_t> backup;
    std::optional<std::uint64_t> last_base;
    Instant until;
    Instant refused_until;
  };

  Suspects& entry(const RecordId& id, Instant now) REQUIRES(mutex_) {
    sweeper_.sweep(records_, [&](const Suspects& suspects) { return suspects.until <= now; });
    return records_[id];
  }

  Mutex mutex_;
  std::map<RecordId, Suspects> records_ GUARDED_BY(mutex_);
  Sweeper sweeper_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
