#pragma once

#include <optional>

#include "engine/util/mutex.h"
#include "engine/util/pinned.h"
#include "engine/util/time.h"

namespace storhfs {

/// Decides which readers of a directory may use the kernel's cache of its listing.
///
/// The kernel throws a finished cache away when the directory's mtime moves, but it completes an unfinished
/// one, and then switches every reader to it in mid-listing. A reader that began after a change would so get
/// entries from before it. Dropping the cache's pages instead would leave it unfinished for good.
class ListingCacheGate : Pinned {
 public:
  class Pass : Pinned {
   public:
    /// A listing read from us before `fresh_since` is not used: its entries have timed out, and one
    /// READDIRPLUS is cheaper than a lookup for each. If it is empty, none is used.
    Pass(ListingCacheGate& gate, std::optional<Instant> fresh_since);
    ~Pass();

    [[nodiscard]] bool granted() const { return granted_; }
    /// The reader asks us for the first entry. Returns true if the cache's pages must go.
    [[nodiscard]] bool start(Instant now);
    void finish();

   private:
    ListingCacheGate& gate_;
    bool granted_ = false;

    bool finished_ = false;
  };

  void listing_changed();

 private:
  Mutex mutex_;
  std::size_t granted_ GUARDED_BY(mutex_) = 0;
  bool filling_ GUARDED_BY(mutex_) = false;   // The cache may be unfinished.
  bool outdated_ GUARDED_BY(mutex_) = false;  // It may be unfinished and older than the listing.

  const Pass* filler_ GUARDED_BY(mutex_) = nullptr;
  Instant last_read_ GUARDED_BY(mutex_) = kNever;
};

}  // namespace storhfs
