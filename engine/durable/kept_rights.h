#pragma once

#include <optional>
#include <string>
#include <vector>
#include "engine/os/access.h"

namespace storhfs {

/// Who could read a file at one moment. It guards what was copied from the file, also once that is gone.
struct KeptRights {
  std::string path;
  /// From the root down, as far as they exist.
  std::vector<Ownership> directories;
  std::optional<Ownership> file;

  /// What we cannot look at counts as closed to all.
  static KeptRights of(const Directory& root, const std::string& path);
  /// Both as it was then, and as it is now.
  [[nodiscard]] bool let_read(const Caller& caller, const Directory& root) const;
  /// For a copy of `original` in the state directory, which the file's directories do not guard. It lets in
  /// nobody whom they keep out, and belongs to `maker` if they keep out its owner, or if `maker` could not
  /// read it.
  [[nodiscard]] Ownership for_copy(Ownership original, const Caller& maker) const;

  /// One line, without the path.
  [[nodiscard]] std::string text() const;
  static KeptRights parse(std::string path, std::string_view text);
};

/// The uid, the gid, the mode, and then the tag, rights and id of each entry of the ACL.
std::string numbers_of(const Ownership& owner);
/// What cannot be read stays 0, which lets nobody in.
Ownership ownership_from(std::string_view numbers);

/// Whether other people could read or enter it if it had another group.
bool depends_on_group(const Ownership& owner);

/// The directory that those may list and enter who have the one `right` on `file`. For narrowed().
Ownership as_directory(Ownership file, unsigned right = R_OK);

/// For one directory that stands for two. Nobody may list or enter it unless they may do that in both.
Ownership narrowed(const Ownership& outer, const Ownership& inner);

}  // namespace storhfs
