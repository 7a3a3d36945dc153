#pragma once

#include <array>
#include <atomic>
#include <map>

#include "engine/collection/collection.h"
#include "engine/documents/buckets.h"
#include "engine/util/mutex.h"
#include "engine/watch/watcher.h"

namespace storhfs {

/// Keeps track of which buckets and records a document collection has, while others write to it.
class DocumentTracker : Pinned {
 public:
  /// Watches the entries of every bucket, and lists none.
  DocumentTracker(const Source& source, const DocumentPaths& paths, std::shared_ptr<WatchSet> watches);

  [[nodiscard]] bool watches(Bucket bucket);
  /// Call it before reading a record. It costs time for each name of the bucket that the kernel has cached,
  /// so a listing of names goes without.
  void watch_contents(Bucket bucket);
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

  BucketSet survey(const BucketSet& suspects, Interest interest);
  void measure(std::size_t directory);
  void attempt(std::size_t directory, FunctionRef<void()> read);
  std::vector<RecordId> list(const BucketSet& buckets);
  IdIndex list_all();
  void load() REQUIRES(load_mutex_);
  bool update_ids(const std::vector<RecordId>& records, const BucketSet& stale,
                  std::vector<RecordId>* found = nullptr) REQUIRES(update_mutex_);
  bool may_exist(const RecordId& id);

  const Source& source_;
  const DocumentPaths& paths_;
  std::shared_ptr<WatchSet> watches_;
  LiveIds ids_;
  std::array<std::atomic<bool>, Bucket::kCount> lacks_content_watch_{};

  Mutex load_mutex_;    // Held for the whole first listing.
  Mutex update_mutex_;  // Makes "look at the disk, then change ids_" one step.
  Listing listing_ GUARDED_BY(update_mutex_) = Listing::kUnread;
  std::vector<RecordId> changed_while_loading_ GUARDED_BY(update_mutex_);
  BucketSet stale_while_loading_ GUARDED_BY(update_mutex_);

  Mutex mutex_;
  BucketSet watched_ GUARDED_BY(mutex_);
  std::map<std::size_t, Footprint> footprints_ GUARDED_BY(mutex_);
  std::map<std::size_t, std::string> unreadable_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
