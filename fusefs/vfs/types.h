#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/format/record_id.h"
#include "engine/os/file_stat.h"
#include "engine/util/hash.h"

namespace storhfs {

/// What the kernel calls a file by. Not st_ino: a record gets a new node for each version.
enum class NodeId : std::uint64_t { kNone = 0, kRoot = 1, kLast = UINT64_MAX };
enum class HandleId : std::uint64_t {};
/// The kernel's name for a process's table of descriptors, or for one open file.
enum class LockOwner : std::uint64_t {};

/// Where a listing goes on after an entry.
enum class Cookie : std::uint64_t { kStart = 0, kLast = INT64_MAX };

/// How long the kernel may keep what we will invalidate ourselves.
inline constexpr Duration kUntilInvalidated = std::chrono::hours(24 * 365);

struct Attributes {
  FileStat stat;  ///< Its inode is the st_ino that users see.
  Duration valid_for{};
};

/// For a new file. The umask is a habit of the user's, while the mode that a program asks for is a choice.
struct NewMode {
  mode_t asked;
  mode_t umask;

  [[nodiscard]] mode_t masked() const { return asked & ~umask; }
};

/// The answer to a lookup. Each one with a node counts until the kernel forgets it.
struct Entry {
  NodeId node = NodeId::kNone;
  Attributes attributes;
  Duration valid_for{};
};

/// All that the inode table keeps for a record's node.
struct RecordVersion {
  NodeId parent;
  RecordId id;
  FileStat stat;  ///< Of the backing file, but with the size that is shown.
  /// The view of `parent` that has this node, if any. Each has its own, so that its names can be taken back.
  NodeId view = NodeId::kNone;

  [[nodiscard]] NodeId shown_in() const { return view != NodeId::kNone ? view : parent; }
};

/// The st_ino of a path in the mount. It depends on the path alone, so it outlasts saves and remounts.
class Identity {
 public:
  static Identity root() { return Identity(1); }
  /// For scratch files, which keep theirs through a rename.
  static Identity of_backing_file(const FileStat& stat) { return Identity(stat.inode); }

  [[nodiscard]] Identity child(std::string_view name) const { return from_hash(strong_hash(name, inode_)); }
  [[nodiscard]] Identity child(const RecordId& id) const {
    return from_hash(strong_hash(id.bytes(), ~inode_));
  }
  [[nodiscard]] std::uint64_t inode() const { return inode_; }

  [[nodiscard]] FileStat applied_to(FileStat stat) const {
    stat.inode = inode_;
    stat.ctime = stat.shown_ctime();
    stat.links = 1;  // For a directory this means "not counted". A record has one name here.
    return stat;
  }

 private:
  explicit Identity(std::uint64_t inode) : inode_(inode) {}
  // Some programs keep st_ino in a signed integer.
  static Identity from_hash(std::uint64_t hash) { return Identity(std::max<std::uint64_t>(hash >> 1U, 2)); }

  std::uint64_t inode_;
};

}  // namespace storhfs
