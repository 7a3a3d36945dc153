#pragma once

#include "engine/snapshot/snapshots.h"
#include "fusefs/tree/context.h"
#include "fusefs/vfs/children.h"

namespace storhfs {

/// `.snapshots/`, where mkdir takes a snapshot and rmdir drops one, for those who may write to the root.
class SnapshotsDirectory final : public Node {
 public:
  SnapshotsDirectory(Context& context, Identity identity)
      : context_(context), identity_(identity), snapshots_(context.store.workspace().snapshots()) {}

  Attributes attributes() override;
  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller) override;
  Entry make_directory(const Caller& caller, std::string_view name, mode_t mode) override;
  void remove_directory(const Caller& caller, std::string_view name) override;

 private:
  Context& context_;
  Identity identity_;
  Snapshots snapshots_;
  Children children_;
};

}  // namespace storhfs
