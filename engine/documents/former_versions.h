#pragma once

#include <unordered_map>
#include <utility>

#include "engine/documents/limits.h"
#include "engine/format/record_id.h"
#include "engine/os/file_stat.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// Whether the application may have cached `former`, or a version before it, under the second of `mtime`.
/// A new version with that mtime must be backdated.
inline bool shares_second(const FileStat& former, WallTime mtime) {
  const auto second = [](WallTime time) { return std::chrono::floor<std::chrono::seconds>(time); };
  // An mtime that is ahead of the clock may have got there one second at a time.
  return second(mtime) == second(former.mtime) || second(mtime) == second(former.ctime) ||
         (former.ctime < mtime && mtime < former.mtime);
}

/// The version that each of the last few thousand changed records had before. A tool may create the record
/// again, or set its mtime, after the save. Thread-safe.
class FormerVersions : Pinned {
 public:
  void add(const RecordId& id, const FileStat& stat) {
    const Lock lock(mutex_);
    if (newer_.size() == documents_limits::kFormerVersionsKept) older_ = std::exchange(newer_, {});
    newer_[id] = stat;
  }

  [[nodiscard]] bool must_backdate(const RecordId& id, std::optional<WallTime> mtime) {
    const Lock lock(mutex_);
    const auto& versions = newer_.contains(id) ? newer_ : older_;
    const auto former = versions.find(id);
    return mtime && former != versions.end() && shares_second(former->second, *mtime);
  }

 private:
  Mutex mutex_;
  std::unordered_map<RecordId, FileStat> newer_ GUARDED_BY(mutex_);
  std::unordered_map<RecordId, FileStat> older_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
