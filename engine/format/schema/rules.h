#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/format/schema/assertion.h"
#include "engine/format/schema/pattern.h"
#include "engine/format/schema/schema.h"

namespace storhfs {

/// What one schema, or one schema inside it, asks of a value. A null pointer asks nothing.
struct Rules {
  using List = std::vector<const Rules*>;

  /// What an object must be like if it has `key`.
  struct Dependency {
    std::string key;
    std::vector<std::string> required;
    const Rules* rules = nullptr;
  };

  /// The schema `false`.
  bool refuses_all = false;
  /// `$ref`, beside which nothing else counts.
  const Rules* reference = nullptr;

  std::vector<Assertion> assertions;
  /// By its "type".
  Assertion::EmptyArray empty_array;
  std::optional<Pattern> pattern;
  std::optional<Scalar> multiple_of;

  std::vector<std::string> required;
  std::map<std::string, const Rules*, std::less<>> properties;
  std::vector<std::pair<Pattern, const Rules*>> pattern_properties;
  const Rules* other_properties = nullptr;
  const Rules* property_names = nullptr;
  std::vector<Dependency> dependencies;

  List first_items;
  const Rules* other_items = nullptr;
  const Rules* contains = nullptr;
  bool wants_unique_items = false;

  List all_of;
  List any_of;
  List one_of;
  const Rules* negated = nullptr;
  const Rules* condition = nullptr;
  const Rules* if_true = nullptr;
  const Rules* if_false = nullptr;

  /// JSON for a new record's field; empty if the schema suggests none.
  std::string blank;
};

struct SchemaRules {
  std::deque<Rules> all;

  [[nodiscard]] const Rules& top() const { return all.front(); }
};

/// No rules lead back to themselves for the same value. Throws ContentError.
std::shared_ptr<const SchemaRules> compile_schema(std::string_view text);

/// In no order. Throws as Schema::violations() does.
std::vector<Violation> find_violations(const Rules& rules, std::string_view record);

}  // namespace storhfs
