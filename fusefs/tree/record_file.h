#pragma once

#include "fusefs/save/draft.h"
#include "fusefs/tree/directory_node.h"

namespace storhfs {

/// A node of a record or of `.collection.json`.
class SavedNode : public Node {
 public:
  SavedNode(std::shared_ptr<DirectoryNode> directory, const SavedName& saved_name)
      : directory_(std::move(directory)), saved_name_(saved_name) {}

  [[nodiscard]] DirectoryNode& directory() const { return *directory_; }
  [[nodiscard]] const SavedName& saved_name() const { return saved_name_; }

  void sync(const Caller& caller) override;

 protected:
  [[nodiscard]] Attributes shown(const FileStat& stat) const {
    return {directory_->identity_of(saved_name_).applied_to(stat), kUntilInvalidated};
  }

 private:
  std::shared_ptr<DirectoryNode> directory_;
  SavedName saved_name_;
};

/// One version of a record, for all who looked it up while it was the current one. It is never written.
class SharedRecordFile final : public SavedNode {
 public:
  SharedRecordFile(std::shared_ptr<DirectoryNode> directory, NodeId node, const RecordVersion& version)
      : SavedNode(std::move(directory), version.id), node_(node), version_(version) {}

  Attributes attributes() override { return shown(version_.stat); }
  Attributes set_attributes(const Caller& caller, const AttributeChange& change,
                            std::optional<std::uint64_t> size) override;
  std::unique_ptr<Handle> open(const Caller& caller, int flags) override;
  std::string read_unopened(const Caller& caller, std::uint64_t offset, std::uint64_t size) override;

 private:
  NodeId node_;
  RecordVersion version_;
};

/// What one lookup found, with its content. Since nobody else has this node, it can be written to without
/// readers seeing the size or the pages of the draft.
class PrivateFile final : public SavedNode {
 public:
  PrivateFile(std::shared_ptr<DirectoryNode> directory, const SavedName& saved_name, ContentPtr content)
      : SavedNode(std::move(directory), saved_name), stat_(content->stat()), content_(std::move(content)) {}
  /// One that cannot be read, but can be replaced.
  PrivateFile(std::shared_ptr<DirectoryNode> directory, const SavedName& saved_name, const FileStat& stat,
              std::exception_ptr failure)
      : SavedNode(std::move(directory), saved_name), stat_(stat) {
    failure_ = std::move(failure);
  }

  /// Opens it as a new, empty file. `replaced` is what the name held until just now.
  std::unique_ptr<Handle> open_new(const Caller& caller, int flags, ContentPtr replaced);
  [[nodiscard]] bool being_written();
  void abandon() { draft()->abandon(); }

  Attributes attributes() override;
  Attributes set_attributes(const Caller& caller, const AttributeChange& change,
                            std::optional<std::uint64_t> size) override;
  std::unique_ptr<Handle> open(const Caller& caller, int flags) override;

 private:
  std::shared_ptr<Draft> draft();
  std::shared_ptr<Draft> start_draft(bool from_nothing);
  std::unique_ptr<Handle> open_draft(const Caller& caller, int flags);

  std::mutex mutex_;  // Guards all below.
  FileStat stat_;
  ContentPtr content_;
  std::exception_ptr failure_;
  std::shared_ptr<Draft> draft_;
  pid_t creator_ = -1;
};

}  // namespace storhfs
