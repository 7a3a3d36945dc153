#pragma once

#include <map>
#include <unordered_map>

#include "engine/history/chapter.h"
#include "engine/os/directory.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// Finds in one collection's history the rights that a record had when it was removed. Thread-safe.
class FormerRights : Pinned {
 public:
  FormerRights(const Directory& root, std::string collection)
      : root_(root), collection_(std::move(collection)) {}

  /// Reads what the history has gained since the last call.
  void catch_up();
  /// From when the record last left, as far as catch_up() has read.
  [[nodiscard]] std::optional<Ownership> of(const RecordId& id);
  /// The same, but empty unless it was private.
  [[nodiscard]] std::optional<Ownership> of_private(const RecordId& id);

 private:
  /// What has been read of a chapter.
  struct Known {
    /// Erasing a record gives the chapter a new file.
    std::uint64_t inode = 0;
    ChapterContents rest;
    /// By the record's key.
    std::unordered_map<std::uint64_t, EntryPlace> departures;
  };

  void read_on(const std::string& path, Known& known) const;
  void read_chapters() REQUIRES(mutex_);
  std::optional<HistoryEntry> last_departure(const RecordId& id) REQUIRES(mutex_);

  const Directory& root_;
  const std::string collection_;
  Mutex mutex_;
  std::map<std::string, Known> chapters_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
