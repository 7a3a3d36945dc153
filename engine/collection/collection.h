#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/collection/live_ids.h"
#include "engine/collection/source.h"
#include "engine/format/description.h"
#include "engine/os/access.h"
#include "engine/os/caller.h"
#include "engine/os/content.h"
#include "engine/util/error.h"
#include "engine/util/log.h"
#include "engine/watch/watch_event.h"

namespace storhfs {

/// What is different in a directory of the store.
struct DirectoryChange {
  /// Added, replaced or removed.
  std::vector<RecordId> records;
  /// If set, selects records that may have changed unseen.
  std::function<bool(const RecordId&)> doubtful;
  /// Subdirectories that may be gone.
  std::vector<std::string> subdirectories;
  bool any_subdirectory = false;
  /// The names in the listing may be different.
  bool listing = false;
  /// Only the directory's own attributes need be different.
  bool attributes = false;

  [[nodiscard]] bool empty() const {
    return records.empty() && !doubtful && subdirectories.empty() && !any_subdirectory && !listing &&
           !attributes;
  }
};

/// The newest time and the disk use of what a collection keeps out of sight.
struct Footprint {
  WallTime mtime = WallTime::min();
  std::uint64_t blocks = 0;
};

class FieldIndexes;

/// Reads many records in turn, on one thread. Empty for one that is gone.
using BulkRead = std::function<std::optional<std::string>(const RecordId&)>;

/// Records by id, whichever engine keeps them. Thread-safe.
class Collection : Pinned {
 public:
  Collection() = default;
  virtual ~Collection() = default;

  /// The text of `.collection.json`. Its attributes can be had even if it cannot be read.
  [[nodiscard]] virtual ContentPtr description() = 0;
  [[nodiscard]] virtual FileStat description_stat() = 0;
  [[nodiscard]] virtual Footprint footprint() = 0;

  // One record. The cost does not depend on how many there are.
  [[nodiscard]] virtual std::optional<FileStat> stat(const RecordId& id) = 0;
  /// Of the version that open() would give. stat() may lag until absorb() has the event.
  [[nodiscard]] virtual std::optional<FileStat> latest_stat(const RecordId& id) { return stat(id); }
  [[nodiscard]] virtual ContentPtr open(const RecordId& id) = 0;
  /// The same, but it may leave the reading to Content::settled().
  [[nodiscard]] virtual ContentPtr hold(const RecordId& id) { return open(id); }
  [[nodiscard]] virtual BulkRead bulk_read() = 0;
  /// The file whose permissions are the record's; without an id, the description's.
  [[nodiscard]] virtual std::string backing_path(const std::optional<RecordId>& id) const = 0;
  /// Null if the engine keeps none.
  [[nodiscard]] virtual const FieldIndexes* indexes() const { return nullptr; }
  /// Whether absorb() will report this record's next change. If not, nothing about it may be cached.
  [[nodiscard]] virtual bool reports_changes(const RecordId& id) = 0;

  /// Whether stat() is so cheap that caching its answer would only take memory.
  [[nodiscard]] virtual bool stats_from_memory() const { return false; }

  /// Read from disk at the first call, and kept up to date by absorb().
  [[nodiscard]] virtual LiveIds& ids() = 0;
  /// ids().bookmark(), without reading them.
  [[nodiscard]] virtual LiveIds::Bookmark bookmark() = 0;
  /// Throws if ids() lacks records that could not be reached.
  virtual void require_complete_listing() = 0;
  /// Throws as that does.
  [[nodiscard]] std::vector<RecordId> all_ids() {
    std::vector<RecordId> all = ids().all();
    require_complete_listing();
    return all;
  }
  /// The same, in the order in which storh reads a log or hands out jobs.
  [[nodiscard]] virtual std::vector<RecordId> ids_in_order() { return all_ids(); }

  // Both throw EACCES if the backing files would refuse the caller. No id means the description.
  virtual void require_access(const Caller& caller, const std::optional<RecordId>& id, unsigned rights) = 0;
  virtual void require_listing(const Caller& caller) = 0;

  /// Takes in a change that we made ourselves, ahead of its event. Returns whether ids() changed.
  virtual bool refresh(const RecordId& id) = 0;
  /// Takes in the events of the collection's directory and of the paths that it added to the watch set.
  virtual DirectoryChange absorb(std::span<const WatchEvent> events) = 0;
};

}  // namespace storhfs
