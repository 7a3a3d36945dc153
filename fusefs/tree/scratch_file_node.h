#pragma once

#include "fusefs/tree/scratch_entry.h"

namespace storhfs {

/// A scratch file, symlink, FIFO or socket. A file that is renamed onto a record while it is open goes on as
/// a draft of that record.
class ScratchFileNode final : public Node {
 public:
  explicit ScratchFileNode(ScratchEntry entry) : entry_(std::move(entry)) {}

  [[nodiscard]] const ScratchEntry& entry() const { return entry_; }
  [[nodiscard]] bool is_open() { return open_file() != nullptr; }
  std::unique_ptr<Handle> adopt(const Caller& caller, File file, int flags);

  /// It was saved, with this `content`, and left `saved` under the name. The caller holds the name's lock.
  void become(const Place& place, ContentPtr content, const FileStat& saved);
  /// The same for an open file that is still unfinished. It goes on as the draft of a new record.
  void become_unsaved(const Caller& caller, const Place& place, const Content& content);

  Attributes attributes() override;
  Attributes set_attributes(const Caller& caller, const AttributeChange& change,
                            std::optional<std::uint64_t> size) override;
  std::unique_ptr<Handle> open(const Caller& caller, int flags) override;
  Acl acl(AclKind kind) override;
  std::string read_symlink() override;

 private:
  class OpenFile;
  /// What it is once it has become a record.
  struct AsRecord {
    Identity identity;
    FileStat stat;
    /// Null if nobody had it open.
    std::shared_ptr<Draft> draft;
  };

  [[nodiscard]] const Volume& volume() const { return entry_.volume(); }
  std::shared_ptr<Draft> draft();
  std::shared_ptr<Draft> draft_locked() REQUIRES(mutex_) { return as_record_ ? as_record_->draft : nullptr; }
  std::shared_ptr<File> open_file();
  std::shared_ptr<File> file(int flags);

  const ScratchEntry entry_;
  Mutex mutex_;
  std::vector<std::weak_ptr<File>> open_files_ GUARDED_BY(mutex_);
  std::optional<AsRecord> as_record_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
