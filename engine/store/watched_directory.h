#pragma once

#include <map>

#include "engine/collection/collection.h"
#include "engine/format/detection.h"
#include "engine/store/store.h"
#include "engine/util/mutex.h"
#include "engine/util/sweeper.h"

namespace storhfs {

/// A directory of the store as the mount shows it: perhaps a collection, perhaps with more subdirectories
/// inside. It stands for a path, and follows whatever comes to be there. Nothing is read until it is asked
/// for.
class WatchedDirectory : public std::enable_shared_from_this<WatchedDirectory>, Pinned {
 public:
  using Observer = std::function<void(const DirectoryChange&)>;

  WatchedDirectory(Store& store, std::shared_ptr<WatchedDirectory> parent, std::string path)
      : store_(store), parent_(std::move(parent)), path_(std::move(path)) {}

  /// Set it before any other call. It runs on whichever thread handles the watcher's events.
  void observe(Observer observer) { observer_ = std::move(observer); }

  [[nodiscard]] Store& store() const { return store_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  /// Its mtime rises with every change to the listing. Empty if the directory is gone.
  [[nodiscard]] std::optional<FileStat> stat();
  /// Empty for a plain directory.
  [[nodiscard]] std::optional<Site> site();
  /// Whether it is one of a queue's states, and so in the mount only.
  [[nodiscard]] bool is_state();
  /// Null for a plain directory.
  [[nodiscard]] std::shared_ptr<Collection> collection();
  /// Whether changes are found by polling, which misses a file that is rewritten in place.
  [[nodiscard]] bool polled();

  /// Sorted.
  [[nodiscard]] std::vector<std::string> subdirectories();
  [[nodiscard]] bool has_subdirectory(std::string_view name);
  [[nodiscard]] std::shared_ptr<WatchedDirectory> open_subdirectory(std::string_view name);

  /// Returns once the observer has heard of every change made before the call.
  void catch_up();

  /// Moves the mtime, for a change to the listing that leaves no trace in the directory itself.
  void touch();
  void set_attributes(const AttributeChange& change);

 private:
  void start_once() REQUIRES(mutex_);
  void adopt_engine() REQUIRES(mutex_);
  void watch_rivals() REQUIRES(mutex_);
  [[nodiscard]] bool shows(std::string_view name) const REQUIRES(mutex_);
  bool reread_subdirectories() REQUIRES(mutex_);
  [[nodiscard]] bool is_in_dotted_subdirectory(const WatchEvent& event) const;
  void refresh_stat(bool listing_changed) REQUIRES(mutex_);
  std::vector<std::string> read_subdirectories() REQUIRES(mutex_);
  [[nodiscard]] std::span<const std::string_view> states() const REQUIRES(mutex_);
  void handle(std::span<const WatchEvent> events);
  DirectoryChange absorb_own(std::span<const WatchEvent> events) REQUIRES(mutex_);
  void absorb_subdirectory(const std::string& name, DirectoryChange& change) REQUIRES(mutex_);
  void detect_again(DirectoryChange& change) REQUIRES(mutex_);
  void renew_below(const std::string& name) REQUIRES(mutex_);

  Store& store_;
  std::shared_ptr<WatchedDirectory> parent_;  // Only the parent learns that this directory was replaced.
  std::string path_;
  Observer observer_;

  Mutex mutex_;
  std::shared_ptr<WatchSet> watches_ GUARDED_BY(mutex_);
  std::optional<Site> site_ GUARDED_BY(mutex_);
  Occupants occupants_ GUARDED_BY(mutex_);
  std::shared_ptr<Collection> collection_ GUARDED_BY(mutex_);
  std::optional<FileStat> stat_ GUARDED_BY(mutex_);
  WallTime shown_mtime_ GUARDED_BY(mutex_) = WallTime::min();
  WallTime overridden_mtime_ GUARDED_BY(mutex_) =
      WallTime::min();  // The footprint's, when the mtime was last set.
  std::optional<std::vector<std::string>> subdirectories_ GUARDED_BY(mutex_);
  std::multimap<std::string, std::weak_ptr<WatchedDirectory>, std::less<>> opened_ GUARDED_BY(mutex_);
  Sweeper sweeper_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
