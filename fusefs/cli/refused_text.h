#pragma once

#include "engine/json/json_diff.h"
#include "fusefs/cli/mount_table.h"

namespace storhfs {

/// A refused save that `storhfs edit` goes on with.
struct RefusedText {
  struct OpenField {
    FieldPath path;
    /// As JSON; empty where the field is missing.
    std::optional<std::string> yours;
    std::optional<std::string> theirs;
  };

  struct Merged {
    std::string text;
    /// They have the refused text's value.
    std::vector<OpenField> open;
  };

  /// In `rejected/`.
  std::string name;
  PathInMount record;
  std::string reason;
  bool is_done_job = false;
  /// These two are whole records, also for the file of one field.
  std::string text;
  std::vector<std::string> bases;
  std::vector<FieldPath> open;

  /// Whether the path is that of a file in `.storhfs/rejected/`.
  static bool is_at(const PathInMount& path);
  static RefusedText at(const PathInMount& path);

  /// Merges `edited` with the current record as far as is certain. Both are valid, and indented.
  [[nodiscard]] Merged merge(const std::string& edited, const std::string& current) const;
};

/// Empty if there is no such file.
std::optional<std::string> read_in_mount(const PathInMount& file);

}  // namespace storhfs
