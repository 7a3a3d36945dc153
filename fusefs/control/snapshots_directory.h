#pragma once

#include "engine/snapshot/snapshots.h"
#include "fusefs/tree/volume.h"
#include "fusefs/vfs/node.h"

namespace storhfs {

/// The snapshot that `backup --exec` runs in. It shows only for copying.
inline constexpr std::string_view kExecSnapshot = "storhfs-backup-exec";
/// Where a snapshot shows for copying, from the top of the mount: unlisted, with a dot before its name.
std::string path_for_copying(std::string_view snapshot);

/// `.snapshots/`, where mkdir takes a snapshot, mv renames one and rmdir drops one, for those who may write
/// to the root.
class SnapshotsDirectory final : public Node {
 public:
  SnapshotsDirectory(const Volume& volume, Findings& mistakes, Identity identity)
      : volume_(volume),
        mistakes_(mistakes),
        identity_(identity),
        snapshots_(volume.store.workspace().snapshots()) {}

  Attributes attributes() override;
  Acl acl(AclKind kind) override { return volume_.store.root().acl(kind); }
  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller, Lister lister) override;
  Entry make_directory(const Caller& caller, std::string_view name, mode_t mode) override;
  void remove_directory(const Caller& caller, std::string_view name) override;
  void rename(const Caller& caller, std::string_view name, Node& new_parent, std::string_view new_name,
              bool may_replace) override;

 private:
  void forget(std::string_view name);
  void noting_failure(const Caller& caller, std::string_view name, FunctionRef<void()> change);

  const Volume& volume_;
  Findings& mistakes_;
  Identity identity_;
  Snapshots snapshots_;
  Children children_;
};

}  // namespace storhfs
