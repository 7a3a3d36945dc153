#include "engine/durable/staging.h"

#include <unistd.h>
#include <set>

#include "engine/durable/limits.h"
#include "engine/os/thread.h"
#include "engine/util/hash.h"
#include "engine/util/path.h"

namespace storhfs {

std::uint64_t fingerprint_of(const std::optional<FileStat>& stat) {
  if (!stat) return 0;
  const auto count = [](WallTime time) {
    return static_cast<std::uint64_t>(time.time_since_epoch().count());
  };
  const std::array parts = {stat->inode,
                            stat->size,
                            count(stat->mtime),
                            count(stat->ctime),
                            std::uint64_t{stat->mode},
                            std::uint64_t{stat->uid},
                            std::uint64_t{stat->gid}};
  return strong_hash(std::as_bytes(std::span(parts)));
}

Staging::Staging(DurableTree& tree, Ownership collection, std::size_t files, Mode mode)
    : tree_(tree),
      collection_(std::move(collection)),
      bulk_(files >= durable_limits::kBulkFiles && tree.is_local()),
      mode_(mode) {}

Staging::~Staging() {
  for (const Replacement& replacement : std::span(replacements_).subspan(installed_)) {
    if (!replacement.temporary.empty()) replacement.directory->try_remove_tree(replacement.temporary);
  }
  // Freeing blocks is mostly waiting for the disk.
  in_parallel(threads_for(pins_.size(), 4 * threads()), pins_.size(),
              [this](std::size_t number, std::size_t /*thread*/) { pins_[number].reset(); });
}

const Directory& Staging::directory_of(const std::string& path) {
  const std::string_view parent = parent_path(path);
  const Lock lock(mutex_);
  if (const auto known = directories_.find(parent); known != directories_.end()) return known->second;
  Directory directory = tree_.directory(std::string(parent), collection_);
  return directories_.emplace(parent, std::move(directory)).first->second;
}

bool Staging::open_if_there(const std::string& path) {
  const std::string parent(parent_path(path));
  const Lock lock(mutex_);
  if (directories_.contains(parent)) return true;
  auto found = tree_.root().find_directory(parent, O_RDONLY);
  if (found) directories_.emplace(parent, std::move(*found));
  return found.has_value();
}

void Staging::follow(Staging& ahead) {
  for (Replacement& replacement : ahead.replacements_) {
    if (!replacement.temporary.empty())
      ahead_.emplace(join_path(replacement.directory->path(), replacement.name), &replacement);
  }
}

bool Staging::reuse(const std::string& path, std::uint64_t fingerprint) {
  const auto found = ahead_.find(path);
  if (found == ahead_.end() || found->second->fingerprint != fingerprint) return false;
  // Without the lock, a sweep or a rebuild of the indexes may have removed it.
  const Directory& directory = directory_of(path);
  if (!directory.stat_of_checked_path(found->second->temporary)) return false;
  const Lock lock(mutex_);
  replacements_.push_back({&directory, found->second->name, std::exchange(found->second->temporary, {})});
  return true;
}

void Staging::write(const std::string& path, std::uint64_t fingerprint, FunctionRef<void(const File&)> fill) {
  if (mode_ == Mode::kAhead && !open_if_there(path)) return;
  const Directory& directory = directory_of(path);
  const std::string temporary = temporary_name();
  try {
    File file = directory.create_file(temporary);
    fill(file);
    const Lock lock(mutex_);
    if (!bulk_ && unsynced_.size() == durable_limits::kMostOpenFiles) {
      file.sync();
    } else if (!bulk_) {
      syncs_.start(unsynced_.emplace_back(std::move(file)));
    }
    replacements_.push_back({&directory, std::string(base_name(path)), temporary, fingerprint});
    has_written_ = true;
  } catch (...) {
    directory.try_remove_tree(temporary);
    throw;
  }
}

void Staging::pin(const File& file) {
  // On NFS a file that is open would stay, under another name.
  if (mode_ == Mode::kLocked || !tree_.is_local()) return;
  FilePin pin = FilePin::beside(file);
  const Lock lock(mutex_);
  pins_.emplace_back(std::move(pin));
}

void Staging::write(const std::string& path, std::string_view bytes, FunctionRef<void(const File&)> dress) {
  write(path, 0, [&](const File& file) {
    file.write_at(0, bytes);
    dress(file);
  });
}

void Staging::write(const std::string& path, std::string_view bytes) {
  write(path, bytes, [&](const File& file) { collection_.for_file().give_to(file, R_OK); });
}

void Staging::write_like(const std::string& path, std::string_view bytes, const File& model) {
  write(path, bytes, [&](const File& file) {
    file.set_acl(model.acl());
    Ownership::of(model.stat()).give_to(file, R_OK | W_OK);
  });
}

void Staging::change_attributes(const File& file, const AttributeChange& change) {
  const FileStat stat = file.stat();
  const AttributeChange needed = change.changing(stat);
  if (stat.links <= 1 || needed.empty()) {
    file.apply(needed);
    keep(file.path());
    return;
  }
  const FileStat wanted = needed.applied_to(stat);
  write(file.path(), tree_.root().open_file(file.path(), O_RDONLY).read_start(stat.size),
        [&](const File& copy) {
          copy.set_acl(needed.acl ? *needed.acl : file.acl());
          Ownership{wanted.uid, wanted.gid, wanted.permissions() & ACCESSPERMS}.give_to(copy, R_OK);
          copy.apply({.atime = wanted.atime,
                      .mtime = wanted.mtime,
                      .backdates = needed.mtime ? needed.backdates : file.is_backdated()});
        });
}

void Staging::remove(const std::string& path) {
  if (mode_ == Mode::kAhead) return;
  replacements_.push_back({&directory_of(path), std::string(base_name(path)), {}});
}

/// A bucket or the indexes may be a mount of their own.
void Staging::sync_filesystems() {
  std::set<unsigned long> synced;
  for (const auto& [path, directory] : directories_) {
    if (synced.insert(directory.filesystem_usage().f_fsid).second) directory.sync_filesystem();
  }
}

void Staging::start_syncing() const {
  if (bulk_ && threads() > 1) tree_.root().open_directory("", O_RDONLY).sync_filesystem();
}

void Staging::prepare() {
  if (bulk_ && has_written_) sync_filesystems();
  syncs_.finish();
  unsynced_.clear();
}

void Staging::install() {
  std::vector<File> replaced;
  for (; installed_ < replacements_.size(); ++installed_) {
    const Replacement& replacement = replacements_[installed_];
    // On NFS a file that is open would stay, under another name.
    if (!bulk_ && tree_.is_local() && replaced.size() < durable_limits::kMostOpenFiles) {
      if (auto old = replacement.directory->find_file(replacement.name, O_PATH))
        replaced.push_back(std::move(*old));
    }
    if (replacement.temporary.empty()) {
      replacement.directory->remove_file(replacement.name);
    } else {
      replacement.directory->rename(replacement.temporary, *replacement.directory, replacement.name);
    }
  }
  if (bulk_) {
    sync_filesystems();
  } else if (!directories_.empty()) {
    // This thread does the first itself.
    for (auto other = std::next(directories_.begin()); other != directories_.end(); ++other)
      syncs_.start(other->second);
    directories_.begin()->second.sync();
    syncs_.finish();
  }
  for (File& file : replaced) tree_.closer().close(std::move(file));
}

}  // namespace storhfs
