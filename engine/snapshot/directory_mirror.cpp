#include "engine/snapshot/directory_mirror.h"

#include <unistd.h>
#include <unordered_map>

#include "engine/os/lines.h"
#include "engine/os/ownership.h"
#include "engine/snapshot/limits.h"
#include "engine/util/error.h"
#include "engine/util/hash.h"
#include "engine/util/path.h"
#include "engine/watch/limits.h"

namespace storhfs {

bool Predecessor::hand_over(const std::string& path, const Directory& to) const {
  const std::string parent(parent_path(path));
  const std::string name(base_name(path));
  return unless_it_fails_with({ENOENT, EACCES, EPERM}, [&] {
    const auto from = root_.find_directory(path) ? root_.find_directory(parent) : std::nullopt;
    if (from) from->rename(name, to.open_directory(parent), name);
    return from.has_value();
  });
}

DirectoryMirror::DirectoryMirror(const Directory& from, const Directory& to, std::string path,
                                 Predecessor* predecessor, Sharing sharing)
    : from_(&from), to_(&to), path_(std::move(path)), predecessor_(predecessor), sharing_(sharing) {
  if (!path_.empty())
    std::ignore = to.open_directory(std::string(parent_path(path_)))
                      .make_directory(std::string(base_name(path_)), kModeWhileEmpty);
}

DirectoryMirror::Attributes DirectoryMirror::Attributes::of(const File& file) {
  const FileStat stat = file.stat();
  return {stat, file.acl(), stat.is_directory() ? file.acl(AclKind::kDefault) : Acl()};
}

void DirectoryMirror::Attributes::give_to(const File& file) const {
  Ownership owner = Ownership::of(stat);
  if (!stat.is_directory()) owner.mode &= ACCESSPERMS;
  if (stat.is_directory() && ::geteuid() != 0) owner.mode |= S_IRWXU;  // Or we could never drop it.
  try {
    file.set_acl(acl);
    if (stat.is_directory()) file.set_acl(default_acl, AclKind::kDefault);
    owner.give_to(file, 0);
  } catch (const Error& error) {
    if (error.code() != EACCES) throw;
    file.apply(
        {.mode = owner.mode & S_IRWXU});  // With another group, its mode would let the wrong people in.
  }
  file.apply({.atime = stat.atime, .mtime = stat.mtime});
  if (!file.on_local_filesystem()) file.sync();
}

bool DirectoryMirror::changed() {
  const auto stat = from_->stat_of(path_);
  if (state_ && !state_->update(stat, from_->os())) return false;
  if (!state_)
    state_.emplace(stat, from_->os(),
                   from_->on_local_filesystem() ? Duration::zero() : watch_limits::kServerClockError);
  const WallTime began = from_->os().wall_time();
  const auto source = from_->find_directory(path_);
  was_young_ = true;
  if (!source) return true;
  const Attributes now = Attributes::of(*source);
  was_young_ = now.stat.ctime + now.stat.clock_step() > began;
  // Before it holds anything.
  if (!std::exchange(attributes_, now)) {
    const Directory copy = to_->open_directory(path_, O_RDONLY);
    was_untouched_ = copy.stat().mtime == now.stat.mtime;
    now.give_to(copy);
  }
  return true;
}

void DirectoryMirror::link_or_copy(const Directory& source, const Directory& target,
                                   const std::string& name) {
  const auto stat = source.stat_of_checked_path(name);
  const WallTime began = source.os().wall_time();
  if (!stat) return;
  // Only a link keeps an owner that we may not give away. For a file that is dated ahead, see FrozenTime.
  const bool clones = sharing_ == Sharing::kClones && (::geteuid() == 0 || ::geteuid() == stat->uid);
  try {
    if (!clones && stat->mtime <= began && source.link_if_possible(name, target)) return;
  } catch (const Error& error) {
    if (error.code() != ENOENT) throw;
    return;
  }
  const auto original = source.find_file(name);
  if (!original) return;
  const Attributes attributes = Attributes::of(*original);
  if (!attributes.stat.is_regular()) return;
  has_copies_ = true;
  const File copy = target.create_file(name);
  if (!clones || !copy.clone_from(*original)) copy.copy_from(*original, 0);
  attributes.give_to(copy);
  if (!attributes.stat.is_young(began)) copied_[name] = attributes.stat;
}

std::vector<std::string> DirectoryMirror::link_files(FunctionRef<bool(std::string_view)> wanted) {
  // Our own link keeps an inode's number from being used again, so the same number is the same file.
  const Directory target = to_->open_directory(path_);
  std::unordered_map<std::string, std::uint64_t> stale;
  target.list_with_inodes("", [&](std::string_view name, EntryType type, std::uint64_t inode) {
    if (type != EntryType::kDirectory && name != followed_.name) stale.emplace(name, inode);
  });
  std::vector<std::string> missing;
  const auto source = from_->find_directory(path_);
  const auto is_copied = [&](const std::string& name) {
    const auto copy = copied_.find(name);
    return source && copy != copied_.end() &&
           source->stat_of(name).value_or(FileStat()).same_version(copy->second);
  };
  from_->list_with_inodes(path_, [&](std::string_view listed, EntryType type, std::uint64_t inode) {
    has_only_files_ = has_only_files_ && type == EntryType::kRegular;
    if (type != EntryType::kRegular || !wanted(listed)) return;
    std::string name(listed);
    if (const auto ours = stale.find(name);
        ours != stale.end() && (ours->second == inode || is_copied(name))) {
      stale.erase(ours);
    } else {
      missing.push_back(std::move(name));
    }
  });
  for (const auto& [name, inode] : stale) {
    target.remove_file(name);
    copied_.erase(name);
  }
  for (const std::string& name : missing) {
    // One that is being replaced may be listed twice or gone. The directory has then changed, and we come
    // again.
    unless_it_fails_with({EEXIST, ESTALE}, [&] {
      if (source) link_or_copy(*source, target, name);
    });
  }
  return missing;
}

std::optional<std::uint64_t> DirectoryMirror::stamp() const {
  if (!attributes_ || was_young_ || !has_only_files_ || has_copies_) return std::nullopt;
  const FileStat& stat = attributes_->stat;
  const std::array numbers = {stat.inode, static_cast<std::uint64_t>(stat.ctime.time_since_epoch().count())};
  return strong_hash(std::as_bytes(std::span(numbers)));
}

void DirectoryMirror::follow(const std::string& name) {
  const Directory target = to_->open_directory(path_);
  const auto source = from_->find_file(join_path(path_, name));
  const Attributes attributes = source ? Attributes::of(*source) : Attributes();
  const auto still_has_last_line = [&] {
    const std::string& line = followed_.last_line;
    return source && source->read_part(followed_.whole_lines - line.size(), line.size()) == line;
  };
  if (name != followed_.name || attributes.stat.inode != followed_.attributes.stat.inode ||
      !still_has_last_line()) {
    if (!followed_.name.empty()) target.remove_file(followed_.name);
    target.remove_file(name);
    followed_ = {};
  }
  if (!source || !attributes.stat.is_regular()) return;
  followed_.name = name;
  followed_.attributes = attributes;
  const File copy = target.open_file(name, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  std::uint64_t size = followed_.whole_lines;  // A writer may have cut what came after them.
  std::string piece;
  const auto write_piece = [&] {
    copy.write_at(size, piece);
    size += std::exchange(piece, {}).size();
  };
  followed_.whole_lines = scan_lines(*source, size, [&](std::string_view line, bool whole) {
    piece += whole ? (followed_.last_line = line) += '\n' : line;
    if (piece.size() >= snapshot_limits::kCopyPiece) write_piece();
  });
  write_piece();
  copy.truncate(size);
}

void DirectoryMirror::finish() const {
  if (!followed_.name.empty())
    followed_.attributes.give_to(to_->open_file(join_path(path_, followed_.name), O_RDONLY));
  const Directory copy = to_->open_directory(path_, O_RDONLY);
  if (attributes_) {
    attributes_->give_to(copy);
  } else {
    copy.apply({.mtime = WallTime()});  // The store has no such directory, so its collection has not changed.
  }
}

}  // namespace storhfs
