#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace storhfs {

/// The user's options for rsync, sorted by what a backup must know of them.
struct RsyncOptions {
  using Words = std::vector<std::string>;

  /// All that go to the run that copies the records. None of them deletes.
  Words copying;
  /// Those of them that say how to reach DEST, and what it can keep of a file.
  Words reaching;
  /// --delete and its like.
  Words deleting;
  /// Those that would spoil a backup, and are passed to no run.
  Words dropped;
  /// Whether they may leave files out.
  bool selects = false;
  /// Whether they have a say in what is deleted, or how.
  bool guards_removals = false;
  std::optional<std::string> backup_dir;
  bool is_dry_run = false;

  /// Whether rsync may keep old copies in a directory inside `place`. A local one is a real path.
  [[nodiscard]] bool keeps_copies_in(const std::string& place) const;

  /// Throws UsageError for a word that is no option.
  static RsyncOptions parse(std::span<const std::string> words);
};

/// Whether rsync takes it for a place on another machine.
bool is_remote(std::string_view path);

}  // namespace storhfs
