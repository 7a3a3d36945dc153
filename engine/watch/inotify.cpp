#include "engine/watch/inotify.h"

#include <sys/inotify.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <cstring>
#include <vector>

#include "engine/util/error.h"

namespace storhfs {
namespace {

constexpr std::uint32_t kEntryEvents = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO;
constexpr std::uint32_t kContentEvents = IN_MODIFY | IN_ATTRIB;

}  // namespace

Inotify::Inotify() : fd_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  if (!fd_) throw Error::from_os(errno, "start", "inotify");
}

WatchDescriptor Inotify::add(const File& file, Interest interest) const {
  const std::uint32_t mask =
      kEntryEvents | IN_EXCL_UNLINK | IN_MASK_ADD | (interest == Interest::kEverything ? kContentEvents : 0);
  const long watch = file.os().call(
      OsCall::kWatch, file.fd(), [&] { return ::inotify_add_watch(fd(), file.proc_path().c_str(), mask); });
  if (watch == -ENOSPC) throw Error(ENOSPC, "the inotify watch table is full (fs.inotify.max_user_watches)");
  if (watch < 0) throw Error::from_os(static_cast<int>(-watch), "watch", file.path());
  return WatchDescriptor{static_cast<int>(watch)};
}

void Inotify::remove(WatchDescriptor watch) const { ::inotify_rm_watch(fd(), static_cast<int>(watch)); }

bool Inotify::read(FunctionRef<void(const Event&)> visit) const {
  int queued = 0;
  if (::ioctl(fd(), FIONREAD, &queued) != 0 || queued == 0) return true;
  std::vector<char> buffer(static_cast<std::size_t>(queued));
  // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): these bytes are there, so it does not block.
  const ssize_t size = ::read(fd(), buffer.data(), buffer.size());
  bool complete = true;
  inotify_event raw{};
  for (std::size_t at = 0; static_cast<ssize_t>(at) < size; at += sizeof raw + raw.len) {
    std::memcpy(&raw, &buffer[at], sizeof raw);
    if ((raw.mask & IN_Q_OVERFLOW) != 0) {
      complete = false;
      continue;
    }
    auto kind = WatchEvent::Kind::kUnknown;  // The watch has ended: its file is deleted or unmounted.
    if ((raw.mask & kEntryEvents) != 0) kind = WatchEvent::Kind::kEntry;
    if ((raw.mask & kContentEvents) != 0) kind = WatchEvent::Kind::kContent;
    visit({WatchDescriptor{raw.wd}, kind, raw.len == 0 ? "" : &buffer[at + sizeof raw],
           (raw.mask & IN_ISDIR) != 0});
  }
  return complete;
}

}  // namespace storhfs
