#include "engine/store/store.h"

#include <algorithm>
#include <cerrno>

#include "engine/os/access.h"
#include "engine/snapshot/kept_omissions.h"
#include "engine/store/engines.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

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

Store::Store(const Store& origin, const std::string& below)
    : log_(origin.log_),
      origin_(&origin),
      path_(join_path(origin.path_, below)),
      root_(origin.root_.open_directory(below).as_root()),
      omissions_(kept_omissions(root_)),
      above_root_(origin.root_.open_directory(std::string(parent_path(below)))),
      watcher_(root_, log_, {WatchMode::kNone}) {
  workspace_.findings().observe([this](const std::string& finding) { log_.warn(path_ + ": " + finding); });
}

bool Store::is_present() const {
  if (is_at_its_path()) return true;
  const auto is_this_one = [&](std::string_view name, EntryType /*type*/) {
    return !is_temporary_name(name) &&
           above_root_.stat_of(std::string(name)).value_or(FileStat()).inode == root_.stat().inode;
  };
  return above_root_.has_entry("", is_this_one);
}

bool Store::is_at_its_path() const {
  return origin_ == nullptr ||
         above_root_.stat_of(std::string(base_name(path_))).value_or(FileStat()).inode == root_.stat().inode;
}

void Store::require_present() const {
  if (!is_present()) throw Error(EIO, "the snapshot " + path_ + " is gone");
}

std::shared_ptr<Collection> Store::open(const Site& site, std::shared_ptr<WatchSet> watches) {
  return traits_of(site.engine).open(workspace_, source_, site, std::move(watches));
}

std::shared_ptr<Collection> Store::open_unwatched(const Site& site) {
  return open(site, watcher_.make_set(root_, [](auto /*events*/) {}));
}

void Store::follow_replaced_root(std::span<const WatchEvent> events) {
  const std::string name(base_name(path_));
  const bool named = std::ranges::find(events, name, &WatchEvent::name) != events.end();
  if (!named && std::ranges::find(events, WatchEvent::Kind::kUnknown, &WatchEvent::kind) == events.end())
    return;
  const auto successor = above_root_.find_directory(name);
  if (successor ? successor->is_same_file(root_) : !named) return;
  if (successor) {
    // Atomic for the threads that are using the descriptor.
    if (::dup3(successor->fd(), root_.fd(), O_CLOEXEC) < 0) throw Error::from_os(errno, "reopen", path_);
    log_.info(path_ + " was replaced; showing the new directory");
  }
  watcher_.renew_all();
}

}  // namespace storhfs
