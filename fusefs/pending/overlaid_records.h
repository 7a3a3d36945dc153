#pragma once

#include "engine/collection/collection.h"
#include "fusefs/pending/overlay.h"

namespace storhfs {

/// A directory's records as the mount shows them. This is the only place where a pending change hides a
/// stored record. Each call asks the overlay first, because a change reaches the store before it stops being
/// pending.
class OverlaidRecords {
 public:
  enum class Shown : std::uint8_t { kAsStored, kPendingSave, kPendingRemoval };

  /// `overlay` is null where nothing was ever changed through the mount, and `stored` in a plain directory.
  OverlaidRecords(const Overlay* overlay, Collection* stored) : overlay_(overlay), stored_(stored) {}

  [[nodiscard]] Shown how_shown(const RecordId& id) const;
  [[nodiscard]] bool exists(const RecordId& id) const;
  [[nodiscard]] ContentPtr open(const RecordId& id) const;
  /// In order. Those with a pending removal are still among them.
  [[nodiscard]] std::vector<RecordId> ids_after(const std::optional<RecordId>& after, std::size_t most) const;
  [[nodiscard]] std::optional<RecordId> find_by_fingerprint(std::uint64_t fingerprint) const;
  /// For a query: what counts in place of the stored records just now.
  [[nodiscard]] std::map<RecordId, ContentPtr> replacements() const;

 private:
  [[nodiscard]] std::optional<PendingChange> pending(const RecordId& id) const {
    return overlay_ != nullptr ? overlay_->find(id) : std::nullopt;
  }

  const Overlay* overlay_;
  Collection* stored_;
};

}  // namespace storhfs
