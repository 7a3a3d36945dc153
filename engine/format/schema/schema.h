#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/format/description.h"
#include "engine/json/json_error.h"
#include "engine/os/content.h"

namespace storhfs {

/// One way in which a record breaks a schema.
struct Violation {
  /// In the record's text.
  std::size_t offset = 0;
  std::string problem;
  /// Equal for the same rule at the same field, whatever the value.
  std::uint64_t identity = 0;
  /// The same, but for all elements of an array alike, since an edit may shift them.
  std::uint64_t kind = 0;
};

struct SchemaRules;

/// A JSON Schema, draft 7, for the `data` of a collection's records. Thread-safe.
///
/// Debian's validators recurse without a limit, round numbers, or use std::regex, which can overflow the
/// stack. So the walk is our own, and counts its steps and its depth.
class Schema {
 public:
  static constexpr std::size_t kMostBytes = std::size_t{1} << 20U;

  /// Throws ContentError, which names the keyword, for a schema that is wrong or cannot be checked safely.
  explicit Schema(std::string text);

  [[nodiscard]] const std::string& text() const { return text_; }

  /// In the order of the text. Throws ContentError if the record is corrupt, or takes too long to check.
  [[nodiscard]] std::vector<Violation> violations(std::string_view record) const;
  /// Throws ContentError for the first violation of `record` that `before` does not have. `before` may be
  /// empty or corrupt, and then has none. Returns how many violations stay.
  [[nodiscard]] std::size_t require_no_new_violation(std::string_view record, std::string_view before) const;

  /// Compact `data` with the required fields, each with its default or an empty value of its type.
  [[nodiscard]] std::string blank_data() const;

 private:
  std::string text_;
  std::shared_ptr<const SchemaRules> rules_;
};

std::string schema_path(const std::string& collection);

/// The text of the collection's schema; empty if it has none.
std::optional<std::string> read_schema_text(const Directory& root, const std::string& collection);

/// `.collection.json`, of `description` and the stored schema. `stat` is that of the engine's own part.
ContentPtr description_content(const Directory& root, const std::string& collection, Description description,
                               FileStat stat);

/// A line for a report. Empty if the record, at `path`, satisfies the schema.
std::string schema_problem(const Schema& schema, const std::string& path, std::string_view record);

}  // namespace storhfs
