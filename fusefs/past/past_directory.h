#pragma once

#include "engine/store/visible_history.h"
#include "fusefs/tree/directory_node.h"
#include "fusefs/tree/volume.h"

namespace storhfs {

/// With the mount's removals that are still in their delay.
VisibleHistory history_in(const Volume& volume, HistoryScope scope);

/// The attributes with which a kept version shows to someone who may read it.
FileStat stat_of_image(const Caller& caller, const RecordImage& image, WallTime written);

/// What `.versions/` and `.deleted/` share. Each belongs to a collection's directory, and cannot be
/// changed. The kernel keeps none of their names.
class PastDirectory : public Node {
 public:
  PastDirectory(std::shared_ptr<DirectoryNode> directory, Identity parent, Identity identity)
      : directory_(std::move(directory)), parent_(parent), identity_(identity) {}

  Attributes attributes() final { return {identity_.applied_to(directory_->attributes().stat)}; }
  Attributes attributes_for(const Caller& /*caller*/) final {
    return directory_->lend_attributes(id(), identity_);
  }
  Acl acl(AclKind kind) final { return directory_->acl(kind); }

 protected:
  [[nodiscard]] DirectoryNode& directory() const { return *directory_; }
  [[nodiscard]] Identity identity() const { return identity_; }
  /// Puts the mount's batched saves into the history, unless that would mean waiting.
  void flush_saves(const Caller& caller) const;
  [[nodiscard]] Entry file_entry(std::string_view name, const ContentPtr& content) const;
  [[nodiscard]] std::unique_ptr<Handle> listing_of(const std::vector<std::string>& names, mode_t type) const;

 private:
  std::shared_ptr<DirectoryNode> directory_;
  Identity parent_;
  Identity identity_;
};

}  // namespace storhfs
