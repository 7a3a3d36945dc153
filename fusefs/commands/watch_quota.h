#pragma once

#include <sys/types.h>

#include <set>

#include "engine/util/mutex.h"

namespace storhfs {

/// Limits each user's watches, since a watch keeps something in memory for every record. Thread-safe.
class WatchQuota : Pinned {
 public:
  /// Counts one watch for as long as it lives.
  class Share : Pinned {
   public:
    /// Throws EMFILE if the user has too many.
    Share(WatchQuota& quota, uid_t user);
    ~Share();

   private:
    WatchQuota& quota_;
    uid_t user_;
  };

 private:
  Mutex mutex_;
  std::multiset<uid_t> users_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
