#pragma once

#include <map>

#include "engine/collection/collection.h"
#include "engine/collection/source.h"
#include "engine/documents/buckets.h"
#include "engine/watch/watcher.h"

namespace storhfs {

/// Keeps track of which buckets and records a document collection has, while others write to it.
class DocumentTracker : Pinned {
 public:
  /// Watches every bucket, and lists none.
  DocumentTracker(const Source& source, const DocumentPaths& paths, std::shared_ptr<WatchSet> watches);

  [[nodiscard]] bool watches(Bucket bucket);
  [[nodiscard]] BucketSet buckets();
  [[nodiscard]] Footprint footprint();
  [[nodiscard]] std::optional<FileStat> stat(const RecordId& id);

  [[nodiscard]] LiveIds& ids();
  [[nodiscard]] LiveIds::Bookmark bookmark() { return ids_.bookmark(); }
  void require_complete_listing();

  bool refresh(const RecordId& id);
  DirectoryChange absorb(std::span<const WatchEvent> events);

 private:
  enum class Listing : std::uint8_t { kUnread, kLoading, kLoaded };
  static constexpr std::size_t kDataDirectory = Bucket::kCount;  // Its key in the two maps below.

  BucketSet survey(const BucketSet& suspects);
  void measure(std::size_t directory);
  void attempt(std::size_t directory, FunctionRef<void()> read);
  std::vector<RecordId> list(const BucketSet& buckets);
  IdIndex list_all();
  void load();
  bool update_ids(const std::vector<RecordId>& records, const BucketSet& stale);
  bool may_exist(const RecordId& id);

  const Source& source_;
  const DocumentPaths& paths_;
  std::shared_ptr<WatchSet> watches_;
  LiveIds ids_;

  std::mutex load_mutex_;    // Held for the whole first listing.
  std::mutex update_mutex_;  // Makes "look at the disk, then change ids_" one step. Guards the three below.
  Listing listing_ = Listing::kUnread;
  std::vector<RecordId> changed_while_loading_;
  BucketSet stale_while_loading_;

  std::mutex mutex_;  // Guards all below.
  BucketSet watched_;
  std::map<std::size_t, Footprint> footprints_;
  std::map<std::size_t, std::string> unreadable_;
};

}  // namespace storhfs
