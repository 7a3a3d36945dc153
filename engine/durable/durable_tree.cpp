#include "engine/durable/durable_tree.h"

#include <cerrno>
#include <utility>

#include "engine/durable/limits.h"
#include "engine/format/layout.h"
#include "engine/os/ownership.h"
#include "engine/os/thread.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

/// Has `make` prepare an entry under a temporary name in `aside`, and then gives it its own.
bool publish(const Directory& aside, const Directory& parent, const std::string& new_name,
             FunctionRef<File(const std::string&)> make) {
  const std::string temporary = temporary_name();
  try {
    make(temporary).sync();
    if (!aside.rename_if_free(temporary, parent, new_name)) {
      aside.remove_tree(temporary);
      return false;
    }
  } catch (...) {
    aside.try_remove_tree(temporary);
    throw;
  }
  parent.sync();
  return true;
}

/// Returns whether the name was free; empty if we cannot make it as its owner would.
std::optional<bool> make_as_owner(const Directory& parent, const std::string& name, const Ownership& owner) {
  if (!owner.acl.empty()) return std::nullopt;
  try {
    const ActingAs acting(owner.uid, owner.gid);
    if (!acting.succeeded()) return std::nullopt;
    if (!parent.make_directory(name, owner.mode)) return false;
  } catch (const Error& error) {
    if (error.code() != EACCES) throw;
    return std::nullopt;
  }
  const File made = parent.open_file(name, O_RDONLY | O_DIRECTORY);
  owner.give_to(made, R_OK | W_OK | X_OK);
  made.sync();
  parent.sync();
  return true;
}

bool make_aside(const Directory& aside, const Directory& parent, const std::string& name,
                const Ownership& owner) {
  return publish(aside, parent, name, [&](const std::string& temporary) {
    // It is empty, and a sweep that may not enter it would throw.
    std::ignore = aside.make_directory(temporary, ACCESSPERMS & ~mode_t{S_IWGRP | S_IWOTH});
    File made = aside.open_file(temporary, O_RDONLY | O_DIRECTORY);
    if (&aside != &parent) {
      const Acl inherited = parent.acl(AclKind::kDefault);
      made.apply({.acl = inherited, .default_acl = inherited});
    }
    owner.give_to(made, R_OK | W_OK | X_OK);
    return made;
  });
}

}  // namespace

Closer::~Closer() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Closer::close(File file) {
  const Lock lock(mutex_);
  if (files_.size() == durable_limits::kMostFilesToClose) return;
  if (!thread_.joinable()) thread_ = start_thread([this] { run(); });
  files_.push_back(std::move(file));
  changed_.notify_one();
}

void Closer::run() {
  Lock lock(mutex_);
  while (!stopping_) {
    while (!stopping_ && files_.empty()) lock.wait(changed_);
    auto files = std::exchange(files_, {});
    lock.unlock();
    files.clear();
    lock.lock();
  }
}

void sweep_temporary_files(const Directory& root, const std::string& path, Depth depth) {
  std::vector<std::string> leftovers;
  std::vector<std::string> below;
  root.list(path, [&](std::string_view name, EntryType type) {
    if (is_temporary_name(name)) {
      leftovers.emplace_back(name);
    } else if (type == EntryType::kDirectory && depth == Depth::kAll) {
      below.push_back(join_path(path, name));
    }
  });
  for (const std::string& name : leftovers) root.open_directory(path).remove_tree(name);
  for (const std::string& directory : below) sweep_temporary_files(root, directory);
}

void DurableTree::forget(const std::string& path) {
  const Lock lock(mutex_);
  std::erase_if(synced_inodes_, [&](const auto& synced) { return is_at_or_below(synced.first, path); });
}

bool DurableTree::make_directory(const Directory& parent, const std::string& name, const Ownership& owner) {
  {
    const Lock lock(mutex_);
    synced_inodes_.erase(join_path(parent.path(), name));
  }
  // storh's scans throw at a directory under data/ that they may not enter, or that is renamed before they
  // do.
  if (const auto made = make_as_owner(parent, name, owner)) return *made;
  const auto aside = base_name(parent.path()) == layout::kData
                         ? root_.find_directory(join_path(parent_path(parent.path()), layout::kPrivate))
                         : std::nullopt;
  try {
    if (aside) return make_aside(*aside, parent, name, owner);
  } catch (const Error& error) {
    if (error.code() != EXDEV && error.code() != EPERM && error.code() != EACCES) throw;
  }
  return make_aside(parent, parent, name, owner);
}

void DurableTree::sync_entry_once(const File& entry, std::uint64_t inode, const Ownership& owner) {
  if (entry.path().empty()) return;

  Lock lock(mutex_);
  if (const auto known = synced_inodes_.find(entry.path());
      known != synced_inodes_.end() && known->second == inode)
    return;
  lock.unlock();
  const Directory parent = directory(std::string(parent_path(entry.path())), owner);
  // One sync serves all buckets that are there before it.
  std::vector<std::pair<std::string, std::uint64_t>> buckets;
  if (base_name(parent.path()) == layout::kData) {
    parent.list_with_inodes("", [&](std::string_view name, EntryType type, std::uint64_t number) {
      if (type == EntryType::kDirectory) buckets.emplace_back(join_path(parent.path(), name), number);
    });
  }
  parent.sync();
  lock.lock();
  synced_inodes_.insert(buckets.begin(), buckets.end());
  synced_inodes_[entry.path()] = inode;
}

Directory DurableTree::directory(const std::string& path, const Ownership& owner) {
  auto found = root_.find_directory(path, O_RDONLY);
  if (!found && !path.empty()) {
    make_directory(directory(std::string(parent_path(path)), owner), std::string(base_name(path)), owner);
  }
  Directory opened = found ? std::move(*found) : root_.open_directory(path, O_RDONLY);
  sync_entry_once(opened, opened.stat().inode, owner);
  return opened;
}

File DurableTree::file(const std::string& path, int flags, const Ownership& owner,
                       std::string_view first_bytes) {
  auto found = root_.find_file(path, flags);
  if (!found) {
    const Directory parent = directory(std::string(parent_path(path)), owner);
    {
      const Lock lock(mutex_);
      synced_inodes_.erase(path);
    }
    publish(parent, parent, std::string(base_name(path)), [&](const std::string& temporary) {
      File made = parent.create_file(temporary);
      owner.for_file().give_to(made, R_OK | W_OK);
      made.write_at(0, first_bytes);
      return made;
    });
  }
  File opened = found ? std::move(*found) : root_.open_file(path, flags);
  const FileStat stat = opened.stat();
  if (!stat.is_regular()) throw Error(EIO, path + " is not a regular file");
  sync_entry_once(opened, stat.inode, owner);
  return opened;
}

}  // namespace storhfs
