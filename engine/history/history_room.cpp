#include "engine/history/history_room.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/history/expiry.h"
#include "engine/history/limits.h"

namespace storhfs {

HistoryUnwritable::HistoryUnwritable(const Error& cause)
    : Error(cause.code(),
            fmt::format("the history cannot be written: {}{}", cause.what(),
                        cause.code() == ENOSPC || cause.code() == EDQUOT
                            ? "; make room on the disk, erase old history with storhfs forget, or mount "
                              "with -o history=0 to make changes that cannot be undone"
                            : "")) {}

void HistoryRoom::require(std::uint64_t bytes, Need need) const {
  try {
    const struct statvfs disk = root_.filesystem_usage();
    if (disk.f_blocks == 0) return;  // Some filesystems tell no sizes.
    const std::uint64_t free = std::uint64_t{disk.f_bavail} * disk.f_frsize;
    const std::uint64_t wanted = bytes + *promised_;
    const auto leaves = [&](std::uint64_t rest) {
      return free >= wanted + (need == Need::kUrgent ? rest / 2 : rest);
    };
    if (leaves(std::min(std::uint64_t{disk.f_blocks} * disk.f_frsize / 10, history_limits::kMostRoomLeft)) ||
        leaves(history_size(root_) + wanted))
      return;
    throw Error(ENOSPC, "it would leave the application too little room");
  } catch (const Error& error) {
    throw HistoryUnwritable(error);
  }
}

HistoryRoom::Promise HistoryRoom::promise(std::uint64_t bytes) {
  *promised_ += bytes;
  Promise promise(this, [promised = promised_, bytes](const void* /*room*/) { *promised -= bytes; });
  require(0, Need::kUsual);
  return promise;
}

}  // namespace storhfs
