#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "engine/store/watched_directory.h"

namespace storhfs {

/// Follows the records of a directory and of all below it, and says which have changed. Events only tell it
/// where to look, and the store decides. So after lost events it compares every record. Not thread-safe.
class DirectoryWatch : Pinned {
 public:
  /// Runs on the watcher's thread whenever there is something to look at.
  using OnNews = std::function<void()>;
  /// `content` is null for a record that is gone. It returns false if the record is not to count as there.
  using Report = FunctionRef<bool(const std::string& directory, const RecordId& id, const ContentPtr& content,
                                  bool was_there)>;

  /// The directories above `path` are held too, since only they learn that it was replaced.
  DirectoryWatch(Store& store, const std::shared_ptr<WatchedDirectory>& parent, std::string_view name,
                 OnNews on_news);

  /// Takes note of what is there, without reporting it. With `only`, of those records and of no subdirectory.
  void start(const Caller& caller, const std::optional<std::vector<RecordId>>& only);
  /// Reports up to `most` records. Returns how many it has looked at.
  std::size_t look(const Caller& caller, std::size_t most, Report report);
  [[nodiscard]] std::size_t bytes() const;

 private:
  /// What the watcher's thread has heard.
  struct News {
    Mutex mutex;
    std::set<RecordId> records GUARDED_BY(mutex);
    bool all_records GUARDED_BY(mutex) = false;
    bool subdirectories GUARDED_BY(mutex) = true;
  };
  struct Known {
    std::uint64_t stamp = 0;
    /// Of the bytes; 0 if they were never read.
    std::uint64_t digest = 0;
  };
  enum class Reach : std::uint8_t { kOwnRecords, kAllBelow };

  /// Null unless it holds records that the caller may list.
  std::shared_ptr<Collection> collection_for(const Caller& caller);
  void take_news(const Caller& caller, const std::shared_ptr<Collection>& collection);
  void follow_subdirectories(const Caller& caller);
  void look_at(const Caller& caller, Collection* collection, const RecordId& id, Report report);

  Store& store_;
  OnNews on_news_;
  std::shared_ptr<WatchedDirectory> watched_;
  std::shared_ptr<News> news_ = std::make_shared<News>();
  Reach reach_ = Reach::kAllBelow;
  std::unordered_map<RecordId, Known> known_;
  std::set<RecordId> due_;
  std::map<std::string, std::unique_ptr<DirectoryWatch>> below_;
};

}  // namespace storhfs
