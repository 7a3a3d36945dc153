#pragma once

#include "fusefs/tree/directory_node.h"

namespace storhfs {

/// What `.versions/` and `.deleted/` share. Each belongs to a collection's directory, and cannot be
/// changed. The kernel keeps none of their names.
class PastDirectory : public Node {
 public:
  PastDirectory(std::shared_ptr<DirectoryNode> directory, Identity parent, Identity identity)
      : directory_(std::move(directory)), parent_(parent), identity_(identity) {}

  Attributes attributes() final { return {identity_.applied_to(directory_->attributes().stat)}; }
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
