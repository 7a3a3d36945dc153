#pragma once

#include <cstdint>

#include "engine/format/record_id.h"
#include "engine/os/file_stat.h"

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
  FileStat stat;  ///< Of the backing file.
};

}  // namespace storhfs
