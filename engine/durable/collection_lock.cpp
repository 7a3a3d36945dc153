#include "engine/durable/collection_lock.h"

#include <fmt/core.h>

#include "engine/durable/state_directory.h"
#include "engine/format/detection.h"
#include "engine/format/layout.h"
#include "engine/os/file_lock.h"
#include "engine/util/error.h"
#include "engine/util/path.h"
#include "engine/util/random.h"

namespace storhfs {

EngineChanged::EngineChanged(const Site& site)
    : Error(EBUSY, fmt::format("{} is no {} collection any more; try again", shown_path(site.collection),
                               layout_of(site.engine).name)) {}

LockPtr lock_engines(const Caller& caller, DurableTree& tree) {
  return StateDirectory(tree).lock(caller, "engines.lock");
}

LockPtr lock_collection(const Caller& caller, DurableTree& tree, const Site& site) {
  const Directory& root = tree.root();
  const Site whole{site.engine, site.collection};
  LockPtr lock = FileLock::take(caller, root, site.lock_path(), [&] {
    const LockPtr engines = lock_engines(caller, tree);
    const Ownership owner = collection_ownership(root, site.collection);
    if (find_site(root, site.collection).value_or(Site{Engine::kDocuments, site.collection}) != whole)
      throw EngineChanged(site);
    tree.file(site.lock_path(), O_RDONLY, owner);
  });
  if (detect_engine(root, site.collection) != site.engine) throw EngineChanged(site);
  return lock;
}

Ownership collection_ownership(const Directory& root, const std::string& collection) {
  Ownership owner = Ownership::of(root.open_directory(collection).stat());
  owner.mode |= S_IRWXU;  // A restore may have made the directory read-only.
  return owner;
}

CollectionLock::~CollectionLock() {
  try {
    const auto writers = marker_.empty()
                             ? std::nullopt
                             : tree_.root().find_directory(join_path(site_.collection, layout::kWriters));
    if (writers) writers->remove_file(marker_);
  } catch (const std::exception&) {
    return;  // storh removes the marker of a process that has ended.
  }
}

void CollectionLock::place_marker(const Ownership& owner) {
  if (marker_.empty())
    marker_ = fmt::format("{}.{:08x}", ::getpid(), static_cast<std::uint32_t>(random_bits()));
  // Each time, because storh removes the marker of a process that it may not signal.
  const std::string writers = join_path(site_.collection, layout::kWriters);
  if (tree_.root().stat_of_checked_path(join_path(writers, marker_))) return;
  const File marker =
      tree_.directory(writers, owner).open_file(marker_, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  owner.for_file().give_to(marker, 0);
}

void CollectionLock::with(const Caller& caller, FunctionRef<void(const Ownership&)> work) {
  const LockPtr lock = lock_collection(caller, tree_, site_);
  const Ownership owner = collection_ownership(tree_.root(), site_.collection);
  const Lock memory(mutex_);
  if (site_.engine != Engine::kQueue) place_marker(owner);
  work(owner);
}

}  // namespace storhfs
