#pragma once

#include <map>
#include <mutex>

#include "engine/collection/collection_writer.h"
#include "engine/os/content.h"

namespace storhfs {

/// What the mount shows in one collection and the store does not have yet: removals in their delay, and the
/// saves of a batch. Thread-safe.
class PendingChanges {
 public:
  struct Change {
    RecordId id;
    ContentPtr content;  ///< Null for a removal.
    AttributeChange attributes;
    FileStat removed;  ///< The version that a removal is meant for.
    std::vector<UniqueClaim> claims;
    bool is_edit = false;
    Instant due;
    std::uint64_t serial = 0;
  };

  /// Takes the place of any earlier change to the record.
  void put(Change change);
  /// Both return whether there was such a change.
  bool cancel_removal(const RecordId& id);
  bool set_attributes(const RecordId& id, const AttributeChange& attributes);
  /// Forgets a change that was carried out, unless a newer one has taken its place.
  void finish(const Change& change);

  [[nodiscard]] std::optional<Change> find(const RecordId& id) const;
  [[nodiscard]] std::optional<RecordId> claimant(const UniqueClaim& claim) const;
  /// The ids of saves, in order.
  [[nodiscard]] std::vector<RecordId> saved_after(const std::optional<RecordId>& after,
                                                  std::size_t most) const;
  /// Removals first, since they may free unique values.
  [[nodiscard]] std::vector<Change> select(FunctionRef<bool(const Change&)> matches) const;
  [[nodiscard]] Instant next_due() const;
  /// Whether writers should wait for the batch before they add to it.
  [[nodiscard]] bool full() const;

 private:
  using Changes = std::map<RecordId, Change>;

  void erase(Changes& changes, const RecordId& id);

  mutable std::mutex mutex_;  // Guards all below.
  Changes saves_;
  Changes removals_;
  std::map<std::pair<std::string, std::string>, RecordId> claimants_;
  std::uint64_t bytes_ = 0;
  std::uint64_t serial_ = 0;
};

}  // namespace storhfs
