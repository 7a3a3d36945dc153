#include "fusefs/commands/watch_quota.h"

#include <fmt/format.h>

#include "engine/util/error.h"

namespace storhfs {

WatchQuota::Share::Share(WatchQuota& quota, uid_t user) : quota_(quota), user_(user) {
  constexpr std::size_t kMostOfOneUser = 32;
  const Lock lock(quota_.mutex_);
  if (quota_.users_.count(user) >= kMostOfOneUser) {
    throw Error(
        EMFILE,
        fmt::format("you have {} watches on this mount already; end one, or watch a directory above them",
                    kMostOfOneUser));
  }
  quota_.users_.insert(user);
}

WatchQuota::Share::~Share() {
  const Lock lock(quota_.mutex_);
  quota_.users_.erase(quota_.users_.find(user_));
}

}  // namespace storhfs
