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

  static TreeOperand of(const std::string& given);

  /// If this is a whole store and `other` a part of one, the path of that part in this. Otherwise `given`.
  [[nodiscard]] std::string part_for(const TreeOperand& other) const;
};

}  // namespace storhfs
