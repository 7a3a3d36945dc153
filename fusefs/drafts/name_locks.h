#pragma once

#include "engine/util/mutex.h"
#include "fusefs/holds/submission.h"

#include <set>

namespace storhfs {

/// Lets one request at a time save, remove or move a record, together with its drafts. A record keeps its id
/// when it moves, so one lock covers both ends of a move. Thread-safe.
class NameLocks : Pinned {
 public:
  using Key = std::string;

  /// Held only for the length of a commit: a request that must wait for storh's lock releases it first.
  class Held : Pinned {
   public:
    Held(NameLocks& locks, Key key) : locks_(locks), key_(std::move(key)) {
      Lock lock(locks_.mutex_);
      while (!locks_.held_.insert(key_).second) lock.wait(locks_.released_);
    }
    ~Held() {
      const Lock lock(locks_.mutex_);
      locks_.held_.erase(key_);
      locks_.released_.notify_all();
    }

   private:
    NameLocks& locks_;
    Key key_;
  };

  static Key key_of(const std::string& directory, const RecordOrDescription& name) {
    return name ? name->text() : directory + '/';
  }

 private:
  Mutex mutex_;
  std::condition_variable released_;
  std::set<Key> held_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
