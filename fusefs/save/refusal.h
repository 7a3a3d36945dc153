#pragma once

#include <string>
#include <vector>
#include "engine/os/content.h"
#include "engine/os/kept_rights.h"

namespace storhfs {

/// One refused save, and who may see how much of it.
struct Refusal {
  std::string name;
  /// For `errors`. It tells of no other record.
  std::string line;
  /// Of the record, which need not exist. They always have a `file`.
  KeptRights rights;
  /// A line that quotes other records, for those who may read all of `quoted` too.
  std::string full_line;
  std::vector<KeptRights> quoted;
  std::uint64_t size = 0;
  ContentPtr in_memory;
  /// Of its RefusedEdit, and those bytes if they are not on disk.
  std::uint64_t edit_size = 0;
  std::string edit_in_memory;

  /// The name of the file that was refused.
  [[nodiscard]] std::string_view file() const { return std::string_view(name).substr(name.find('-') + 1); }
  /// Whether `rejected/` has it. A record's change that had no bytes, such as a removal, is an empty file
  /// there.
  [[nodiscard]] bool is_kept() const;
  /// Whose the kept bytes are in the mount.
  [[nodiscard]] Ownership owner() const { return rights.file.value_or(Ownership()); }
  [[nodiscard]] const std::string& line_for(const Caller& caller, const Directory& root) const;

  /// The text of its file in `rights/`.
  [[nodiscard]] std::string rights_text() const;
  void take_rights_text(std::string_view text);
};

}  // namespace storhfs
