#pragma once

#include <map>
#include <set>

#include "engine/format/record_id.h"
#include "engine/os/directory.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// An old snapshot whose buckets a new one takes over, so that only the documents that have changed need a
/// new link. It learns which those are. Thread-safe.
class Predecessor : Pinned {
 public:
  explicit Predecessor(const Directory& root) : root_(root) {}

  [[nodiscard]] const Directory& root() const { return root_; }
  /// Moves the bucket at `path` to the same path under `to`, if there is one and we may.
  void hand_over(const std::string& path, const Directory& to) const;
  /// These files of the collection were linked or unlinked.
  void note(const std::string& collection, const std::vector<std::string>& names);
  /// Buckets that were handed over have been thrown away.
  void lose_track();

  /// The documents that were added, replaced or removed. Empty if that is not known.
  [[nodiscard]] std::optional<std::set<RecordId>> changes_in(const std::string& collection);

 private:
  const Directory& root_;
  Mutex mutex_;
  std::optional<std::map<std::string, std::set<RecordId>>> changes_ GUARDED_BY(mutex_){std::in_place};
};

}  // namespace storhfs
