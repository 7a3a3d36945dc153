#pragma once

#include <optional>

#include "engine/durable/kept_rights.h"
#include "engine/format/description.h"
#include "engine/os/directory.h"
#include "engine/os/ownership.h"

namespace storhfs {

/// Whether whoever gave a scratch file this name may have meant it for the store.
inline bool looks_like_record_name(std::string_view name) {
  if (name == kManifestName) return false;
  return name.ends_with(".json") || name.ends_with(".jsonc");
}

/// A scratch file, directory or symlink on disk.
///
/// Where the root is a collection, the application's sweep enters scratch directories, and throws at one that
/// is closed to it. So there a directory is open to all who may write to the store, and an empty file in it
/// stands in for its owner and mode.
class ScratchFile {
 public:
  explicit ScratchFile(const File& file);

  [[nodiscard]] FileStat stat() const;
  [[nodiscard]] Acl acl(AclKind kind) const;
  [[nodiscard]] Ownership ownership() const;
  void apply(const AttributeChange& change) const;
  /// The same for a change that is made on purpose. The file notes on disk which of its rights were.
  void choose(const AttributeChange& change) const;
  /// Those rights, as they are now. Empty where the filesystem has no extended attributes to note that in.
  [[nodiscard]] std::optional<AttributeChange> chosen_rights() const;

  /// For a copy of a record: the record's file and its rights. In the place of its directories stands what a
  /// new record of its collection got. Empty for any other, and where the filesystem has no extended
  /// attributes to keep it in.
  [[nodiscard]] std::optional<KeptRights> origin() const;
  void set_origin(const KeptRights& record) const;

  /// For a directory without a stand-in: moves its owner and mode to one, and gives it `open` instead.
  static void open_up(const Directory& directory, const Ownership& open);
  /// Takes the stand-in out of an entry of `parent` that is otherwise an empty directory.
  static void prepare_removal(const Directory& parent, const std::string& name);

 private:
  [[nodiscard]] const File& holder() const { return stand_in_ ? *stand_in_ : *file_; }
  [[nodiscard]] std::optional<std::string> marks() const;
  void set_marks(const std::string& letters) const;

  const File* file_;
  std::optional<File> stand_in_;
};

}  // namespace storhfs
