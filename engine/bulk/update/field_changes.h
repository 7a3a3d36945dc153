#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace storhfs {

/// What --set and --unset ask for.
class FieldChanges {
 public:
  /// Throws EINVAL for a flag that makes no sense.
  static FieldChanges of(const std::vector<std::string>& set, std::vector<std::string> unset);

  /// The record with these fields changed, and no other byte. Throws EBADMSG if a value is in the way.
  [[nodiscard]] std::string applied_to(std::string record) const;
  [[nodiscard]] bool sets(std::string_view field) const;

 private:
  struct Change {
    std::string field;
    /// Empty to unset the field.
    std::optional<std::string> json;
  };

  void add(std::string field, std::optional<std::string> json);

  std::vector<Change> changes_;
};

}  // namespace storhfs
