#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/format/record_id.h"

namespace storhfs {

/// An operand of diff or restore: a PATH in a mount, or a copy of one.
struct TreeOperand {
  std::string given;
  /// Empty outside any mount.
  std::string mount_point;
  /// The directory in its store or snapshot, without view steps. It need not exist.
  std::string directory;
  bool is_in_snapshot = false;
  /// Set for a record or a view. Sorted.
  std::optional<std::vector<RecordId>> ids;
  /// Set for a path in `.field/`. `given` is then the same path without that step.
  std::optional<std::string> field;

  static TreeOperand of(const std::string& given);

  /// Whether this is a whole store, and `part` only a part of one.
  [[nodiscard]] bool is_whole_beside(const TreeOperand& part) const;
  /// If so, the path that the part has in this, or would have. Otherwise `given`.
  [[nodiscard]] std::string part_for(const TreeOperand& other) const;
};

}  // namespace storhfs
