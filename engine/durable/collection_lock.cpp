#include "engine/durable/collection_lock.h"

#include <fmt/core.h>

#include "engine/format/layout.h"
#include "engine/os/file_lock.h"
#include "engine/util/error.h"
#include "engine/util/path.h"
#include "engine/util/random.h"

namespace storhfs {

CollectionLock::CollectionLock(DurableTree& tree, std::string collection, std::string_view lock_file,
                               bool with_marker)
    : tree_(tree),
      collection_(std::move(collection)),
      lock_path_(join_path(collection_, lock_file)),
      with_marker_(with_marker) {}

CollectionLock::~CollectionLock() {
  try {
    const auto writers = marker_.empty()
                             ? std::nullopt
                             : tree_.root().find_directory(join_path(collection_, layout::kWriters));
    if (writers) writers->remove_file(marker_);
  } catch (const std::exception&) {
    return;  // storh removes the marker of a process that has ended.
  }
}

void CollectionLock::place_marker(const Ownership& owner) {
  if (marker_.empty())
    marker_ = fmt::format("{}.{:08x}", ::getpid(), static_cast<std::uint32_t>(random_bits()));
  // Each time, because storh removes the marker of a process that it may not signal.
  const std::string writers = join_path(collection_, layout::kWriters);
  if (tree_.root().stat_of_checked_path(join_path(writers, marker_))) return;
  const File marker =
      tree_.directory(writers, owner).open_file(marker_, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  owner.for_file().give_to(marker, 0);
}

void CollectionLock::with(const Caller& caller, FunctionRef<void(const Ownership&)> work) {
  Ownership owner{};
  const FileLock lock(caller, [&] {
    owner = Ownership::of(tree_.root().open_directory(collection_).stat());
    owner.mode |= S_IRWXU;  // A restore may have made the directory read-only.
    return tree_.file(lock_path_, O_RDWR, owner);
  });
  const std::scoped_lock memory(mutex_);
  if (with_marker_) place_marker(owner);
  work(owner);
}

}  // namespace storhfs
