#pragma once

#include "engine/os/content.h"
#include "engine/util/mutex.h"
#include "fusefs/drafts/draft.h"
#include "fusefs/tree/writable_directory.h"

namespace storhfs {

/// A scratch file, directory, symlink, FIFO or socket. A file that is renamed onto a record while it is open
/// goes on as a draft of that record.
class ScratchNode final : public WritableDirectory {
 public:
  static std::shared_ptr<ScratchNode> at(const Volume& volume, const std::string& path);
  static std::optional<Entry> lookup_path(const Volume& volume, const std::string& path);
  ScratchNode(const Volume& volume, ScratchSpace::ItemPtr item)
      : WritableDirectory(volume), item_(std::move(item)) {}

  /// Throws ENOENT once it is removed.
  [[nodiscard]] std::string path() const;
  Entry entry();
  [[nodiscard]] AttributeChange chosen_attributes() const {
    return volume().writable().scratch().snapshot(*item_).chosen;
  }
  /// Without the bytes and the attributes, for a rename or a link onto a saved name.
  [[nodiscard]] Submission offer() const;
  /// Throws EACCES unless the caller owns it or may read it. A rename needs neither.
  void require_readable(const Caller& caller) const;
  /// Null unless it is a regular file.
  [[nodiscard]] ContentPtr content() const;
  [[nodiscard]] bool is_open();
  std::unique_ptr<Handle> adopt(const Caller& caller, File file, int flags);
  /// It was saved, with this `content`, and left `saved` under the name. The caller holds the name's lock.
  void become(const Place& place, ContentPtr content, const FileStat& saved);

  /// The same for an open file that is still unfinished. It goes on as the draft of a new record.
  void become_unsaved(const Caller& caller, const Place& place, const Content& content);

  /// For a directory that has moved into the store. Whoever has it open goes on there.
  void become(std::shared_ptr<DirectoryNode> directory);

  Attributes attributes() override;
  Attributes set_attributes(const Caller& caller, const AttributeChange& change,
                            std::optional<std::uint64_t> size) override;
  std::unique_ptr<Handle> open(const Caller& caller, int flags) override;
  Acl acl(AclKind kind) override;
  std::string read_symlink() override;

  Place place_of(std::string_view name) override;
  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller) override;

 private:
  class OpenFile;

  [[nodiscard]] std::shared_ptr<void> pass() const { return volume().writable().scratch().gate().pass(); }
  Attributes shown(const std::optional<FileStat>& now);
  std::shared_ptr<Draft> draft();
  std::shared_ptr<DirectoryNode> successor();
  std::shared_ptr<File> file(int flags);

  ScratchSpace::ItemPtr item_;
  Mutex mutex_;
  std::vector<std::weak_ptr<File>> open_files_ GUARDED_BY(mutex_);
  std::shared_ptr<Draft> draft_ GUARDED_BY(mutex_);
  std::shared_ptr<DirectoryNode> successor_ GUARDED_BY(mutex_);
  std::optional<Identity> identity_ GUARDED_BY(mutex_);
  FileStat last_stat_ GUARDED_BY(mutex_);
};

/// Tells the directory, and warns later if a file that looks meant for the store is still there.
void scratch_changed(const Volume& volume, const Place& place);

}  // namespace storhfs
