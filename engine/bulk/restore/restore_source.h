#pragma once

#include <memory>

#include "engine/backup/backup_tree.h"
#include "engine/backup/manifest.h"
#include "engine/history/packing.h"
#include "engine/json/json_error.h"

namespace storhfs {

/// Something that keeps a restore from going ahead.
struct RestoreProblem {
  /// Of a record, a description or a directory.
  std::string path;
  std::string reason;
  /// Of a mistake in a file.
  std::optional<TextPosition> position;

  /// Without what the error quotes of files that the caller may not read.
  static RestoreProblem of(const Caller& caller, const Directory& root, std::string path, const Error& error);
  [[nodiscard]] std::string text() const;
};

/// Reads all of `tree` once, and hands it to `send` in pieces. The daemon reads no path of a user's choosing,
/// and what was checked is what is written, even if the tree changes. `manifest` may be null.
void pack_source(const Caller& caller, const BackupTree& tree, const Manifest* manifest,
                 FunctionRef<void(std::string_view)> send);

/// What pack_source() has sent, in a file.
class RestoreSource : Pinned {
 public:
  struct Record {
    RecordId id;
    std::uint32_t size;
    std::uint64_t offset;
  };
  struct Packed {
    Ownership owner;
    std::optional<RecordImage> description;
    /// Empty if the source does not say.
    std::optional<RecordOrder> order;
    /// Without the directory's own.
    HiddenRights hidden;
    /// In id order.
    std::vector<Record> records;

    [[nodiscard]] const Record* find(const RecordId& id) const;
  };

  /// Throws EINVAL unless the file is sound. It may come from any user.
  explicit RestoreSource(std::shared_ptr<const File> file);

  /// Makes the top keep out whom a directory above it did, unless a directory above `path` does that too.
  void guard_top(const Caller& caller, std::span<const std::string> rights_above, const Directory& root,
                 const std::string& path);

  /// By their paths from the top. Each one's parent is among them.
  [[nodiscard]] const std::map<std::string, Packed>& directories() const { return directories_; }
  [[nodiscard]] const std::vector<RestoreProblem>& problems() const { return problems_; }
  [[nodiscard]] RecordImage read(const Record& record) const;

 private:
  [[nodiscard]] std::string bytes_at(std::uint64_t offset, std::uint64_t size) const;
  Packed& add_directory(Unpacker& frame);

  std::shared_ptr<const File> file_;
  std::uint64_t size_;
  std::map<std::string, Packed> directories_;
  std::vector<RestoreProblem> problems_;
};

}  // namespace storhfs
