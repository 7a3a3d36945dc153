#pragma once

#include "fusefs/tree/record_files.h"
#include "fusefs/vfs/content_handle.h"

namespace storhfs {

/// A node of a record or of `.collection.json`.
class RecordFile : public Node {
 public:
  RecordFile(std::shared_ptr<RecordFiles> names, const RecordOrDescription& name,
             Presentation presentation = {})
      : names_(std::move(names)), name_(name), presentation_(std::move(presentation)) {}

  [[nodiscard]] RecordFiles& names() const { return *names_; }
  [[nodiscard]] const RecordOrDescription& name() const { return name_; }
  [[nodiscard]] const Presentation& presentation() const { return presentation_; }
  std::uint64_t inode_for_locks() override {
    return directory().identity_of(name_, directory().volume().presentation).inode();
  }
  Acl acl(AclKind kind) override;
  void sync(const Caller& caller) override;

 protected:
  [[nodiscard]] StoreDirectory& directory() const { return names_->directory(); }
  [[nodiscard]] RecordNodes& records() const { return names_->records(); }
  [[nodiscard]] KernelState& kernel() const { return directory().volume().kernel; }
  [[nodiscard]] Attributes shown(const FileStat& stat, Duration valid_for = kUntilInvalidated) const {
    return {directory().identity_of(name_, presentation_).applied_to(stat), valid_for};
  }
  /// A handle on `content`, which the caller's process then holds.
  [[nodiscard]] std::unique_ptr<Handle> reader_of(const Caller& caller, NodeId node,
                                                  ContentPtr content) const;
  void move_on(const Caller& caller, const ContentHandle& reader, ContentPtr content) const;
  /// For renew(): the current version, if `reader` has another and is the node's only reader. Otherwise null.
  [[nodiscard]] ContentPtr successor_for(const Caller& caller, const ContentHandle& reader) const;

 private:
  void note_read(const Caller& caller, const ContentHandle& reader) const;

  std::shared_ptr<RecordFiles> names_;
  RecordOrDescription name_;
  Presentation presentation_;
};

}  // namespace storhfs
