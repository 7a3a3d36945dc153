#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/json/json_diff.h"

namespace storhfs {

/// What `storhfs edit` needs to go on with a refused text.
struct RefusedEdit {
  /// Of the record or the description, in the mount.
  std::string path;
  /// Set if the text is that of a field's file.
  std::optional<std::string> field;
  /// The texts that it may have been made from. An empty one stands for a field that was missing.
  std::vector<std::string> bases;
  /// The fields that only its writer can decide.
  std::vector<FieldPath> open;

  [[nodiscard]] std::string bytes() const;
  /// Throws EIO.
  static RefusedEdit parse(std::string_view bytes);
};

}  // namespace storhfs
