#pragma once

#include <list>
#include <map>

#include "engine/collection/findings.h"
#include "engine/json/json_diff.h"
#include "engine/store/directory_writer.h"

namespace storhfs {

/// The fields to which `later` gives back the value that they had before a save.
std::vector<FieldPath> reverted_fields(std::string_view before, std::string_view saved,
                                       std::string_view later);

/// Watches the latest saves for the application's next write. storh's put() writes the whole record, so an
/// application that read it before a save writes the old values back. Thread-safe.
class Reverts : Pinned {
 public:
  explicit Reverts(Findings& notes) : notes_(notes) {}

  void saved(std::shared_ptr<DirectoryWriter> directory, const RecordId& id, const Applied& applied);
  /// The record's next write is not the application's.
  void forget(DirectoryWriter& directory, const RecordId& id);
  // These two note a revert, if there has been a write since the save.
  void check(DirectoryWriter& directory, const RecordId& id);
  void check_all();

 private:
  using Key = std::pair<DirectoryWriter*, RecordId>;

  struct Save {
    Key key;
    std::shared_ptr<DirectoryWriter> directory;
    std::shared_ptr<const Applied::Rewrite> rewrite;
    FileStat stat;
  };

  /// Returns false if the record has no such save any more. Null matches any.
  bool erase(const Key& key, const Applied::Rewrite* rewrite) REQUIRES(mutex_);

  Findings& notes_;
  Mutex mutex_;
  std::list<Save> saves_ GUARDED_BY(mutex_);  // Oldest first.
  std::map<Key, std::list<Save>::iterator> places_ GUARDED_BY(mutex_);
  std::uint64_t bytes_ GUARDED_BY(mutex_) = 0;
};

}  // namespace storhfs
