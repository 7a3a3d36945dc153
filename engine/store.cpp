#include "engine/store.h"

#include <algorithm>
#include <cerrno>

#include "engine/base/error.h"
#include "engine/base/path.h"

namespace storhfs {

Store::Store(Os& os, Log& log, std::string path, const WatchOptions& watch)
    : log_(log),
      path_(std::move(path)),
      root_(Directory::open_root(os, path_)),
      above_root_(Directory::open_root(os, path_ + "/..")),
      watcher_(root_, log, watch),
      root_watch_(watcher_.make_set(above_root_, [this](auto events) { follow_replaced_root(events); })) {
  root_watch_->add("", Interest::kEntriesOnly);
  workspace_.findings().observe([this](const std::string& finding) { log_.warn(finding); });
}

void Store::follow_replaced_root(std::span<const WatchEvent> events) {
  const std::string name(base_name(path_));
  const bool named = std::ranges::find(events, name, &WatchEvent::name) != events.end();
  if (!named && std::ranges::find(events, WatchEvent::Kind::kUnknown, &WatchEvent::kind) == events.end())
    return;
  const auto successor = above_root_.find_directory(name);
  if (successor ? successor->stat().inode == root_.stat().inode : !named) return;
  if (successor) {
    // Atomic for the threads that are using the descriptor.
    if (::dup3(successor->fd(), root_.fd(), O_CLOEXEC) < 0) throw Error::from_os(errno, "reopen", path_);
    log_.info(path_ + " was replaced; showing the new directory");
  }
  watcher_.renew_all();
}

}  // namespace storhfs
