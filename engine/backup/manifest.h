#pragma once

#include <map>

#include "engine/backup/record_order.h"
#include "engine/format/description.h"
#include "engine/format/engine_layout.h"
#include "engine/store/hidden_rights.h"

namespace storhfs {

/// The file at the top of a backup, with all that its tree cannot show. docs/formats.md has the format.
struct Manifest {
  static constexpr int kFormat = 1;

  struct Listed {
    /// Empty for a plain directory.
    std::optional<Engine> engine;
    std::uint64_t records = 0;
    RecordOrder order;
    /// Whether rsync's options have left some of it out.
    bool is_partial = false;
    HiddenRights rights;
    /// Of the directory in the backup.
    std::optional<Ownership> access;
  };

  std::string store;
  /// Differs from one snapshot to the next.
  std::string run;
  std::string taken;
  bool is_finished = false;
  /// Whether a file of the backup may have one.
  bool has_acls = false;
  /// By their paths from the top, which is "".
  std::map<std::string, Listed> directories;
  /// What earlier runs said of directories that this one has not copied, and that the backup still has.
  std::map<std::string, Listed> former;
  // These three are sorted paths.
  /// Files of which the backup has an older copy, since they were corrupt in the store or filtered out.
  std::vector<std::string> outdated;
  /// Corrupt records of which it has no good copy.
  std::vector<std::string> corrupt;
  /// Files and directories that the store no longer had, and that stayed for lack of --delete.
  std::vector<std::string> leftovers;
  /// In a part(): the rights of the store's directories above it.
  std::vector<Ownership> above;

  /// Throws EBADMSG, which names `file`, unless it is of a format that we know.
  static Manifest parse(std::string_view text, const std::string& file);
  [[nodiscard]] std::string text() const;
  /// Whether it is a leftover, or inside one.
  [[nodiscard]] bool is_left_over(std::string_view path) const;
  /// The paths of its directories that let in someone whom they kept out in `last`.
  [[nodiscard]] std::vector<std::string> opened_since(const Manifest& last) const;
  /// Takes over what `last` knows of the directories that are not in this one.
  void remember(const Manifest& last);
  /// What it says of `path` and all below, with paths from there. Only the whole names its store.
  [[nodiscard]] Manifest part(std::string_view path) const;
};

}  // namespace storhfs
