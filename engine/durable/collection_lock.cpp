#include "engine/durable/collection_lock.h"

#include <fmt/format.h>

#include "engine/durable/state_directory.h"
#include "engine/format/detection.h"
#include "engine/os/file_lock.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

namespace storhfs {

EngineChanged::EngineChanged(const Site& site)
    : Error(EBUSY, fmt::format("{} is no {} collection any more; try again", shown_path(site.collection),
                               site.layout().name)) {}

LockPtr lock_engines(const Caller& caller, DurableTree& tree) {
  return StateDirectory(tree).lock(caller, "engines.lock");
}

LockPtr lock_collection(const Caller& caller, DurableTree& tree, const Site& site) {
  const Directory& root = tree.root();
  const Site whole{site.engine, site.collection};
  LockPtr lock = FileLock::take(caller, root, site.lock_path(), [&] {
    const LockPtr engines = lock_engines(caller, tree);
    if (find_site(root, site.collection).value_or(Site::of_plain(site.collection)) != whole)
      throw EngineChanged(site);
    tree.file(site.lock_path(), O_RDONLY, collection_ownership(root, site.collection));
  });
  if (detect_engine(root, site.collection) != site.engine) throw EngineChanged(site);
  return lock;
}

Ownership collection_ownership(const Directory& root, const std::string& collection) {
  Ownership owner = Ownership::of(root.open_directory(collection));
  owner.mode |= S_IRWXU;  // A restore may have made the directory read-only.
  return owner;
}

}  // namespace storhfs
