#include "engine/durable/pending_flag.h"

#include "engine/durable/state_directory.h"
#include "engine/format/layout.h"
#include "engine/util/hash.h"
#include "engine/util/path.h"

#include <fcntl.h>

namespace storhfs {
namespace {

constexpr std::string_view kFlagFile = "pending.lock";

/// Returns the type that the kernel leaves in the request.
int byte_lock(const File& file, int command, short type, off_t byte) {
  struct flock request{.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  const long result =
      file.os().call(OsCall::kLock, file.fd(), [&] { return ::fcntl(file.fd(), command, &request); });
  if (result < 0) throw Error::from_os(static_cast<int>(-result), "lock", file.path());
  return request.l_type;
}

}  // namespace

// 31 bits, which every network filesystem can lock. Two directories that share a byte only lose some speed.
PendingFlag::PendingFlag(DurableTree& tree, std::string_view directory)
    : tree_(tree), byte_(static_cast<off_t>(strong_hash(directory) >> 33U)) {}

PendingFlag PendingFlag::of_import(DurableTree& tree, const std::string& collection) {
  // One for all partitions of a log, since more may come. No directory's path starts with a slash.
  const std::string_view above = parent_path(collection);
  return {tree, '/' + std::string(base_name(above) == layout::kPartitions ? parent_path(above) : collection)};
}

PendingFlag::Raised PendingFlag::raise() {
  const Lock lock(mutex_);
  if (Raised known = raised_.lock()) return known;
  const auto file =
      std::make_shared<const File>(StateDirectory(tree_).file(kFlagFile, Ownership::of(tree_.root()), {}));
  byte_lock(*file, F_OFD_SETLK, F_RDLCK, byte_);
  raised_ = file;
  return file;
}

bool PendingFlag::is_raised_by_others() {
  const auto asked_through = [&](const File& file) {
    return byte_lock(file, F_OFD_GETLK, F_WRLCK, byte_) != F_UNLCK;
  };
  const Lock lock(mutex_);
  // The kernel leaves out the locks of the descriptor that asks.
  if (const Raised own = raised_.lock()) return asked_through(*own);
  const auto file = tree_.root().find_file(StateDirectory::path_of(kFlagFile));
  return file && asked_through(*file);
}

}  // namespace storhfs
