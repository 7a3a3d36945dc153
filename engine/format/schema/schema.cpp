#include "engine/format/schema/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "engine/format/layout.h"
#include "engine/format/limits.h"
#include "engine/format/schema/rules.h"
#include "engine/json/php_json.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

/// A schema may require itself, so the depth and the number of fields are limited.
class BlankWriter {
 public:
  std::string value_for(const Rules* rules) {
    while (rules != nullptr && rules->reference != nullptr) rules = rules->reference;
    if (rules == nullptr) return "null";
    if (rules->blank != "{}" && !rules->blank.empty()) return rules->blank;
    std::string members;
    std::unordered_set<std::string_view> written;
    ++depth_;
    add_required(*rules, written, members);
    --depth_;
    return members.empty() && rules->blank.empty() ? "null" : '{' + members + '}';
  }

 private:
  void add_required(const Rules& rules, std::unordered_set<std::string_view>& written, std::string& members) {
    if (depth_ > format_limits::kDeepestBlank || !take_step()) return;
    if (rules.reference != nullptr) add_required(*rules.reference, written, members);
    for (const std::string& key : rules.required) {
      if (!written.insert(key).second || !take_step()) continue;
      const auto own = rules.properties.find(key);
      if (!members.empty()) members += ',';
      members += quote_json(key) + ':' + value_for(own != rules.properties.end() ? own->second : nullptr);
    }
    for (const Rules* part : rules.all_of) add_required(*part, written, members);
  }

  bool take_step() { return ++steps_ <= 1000; }

  std::size_t depth_ = 0;
  std::size_t steps_ = 0;
};

std::string schema_text_of(const Content& content) {
  std::string text = content.read(0, Schema::kMostBytes + 2);
  text.resize(text.find_last_not_of(" \t\r\n") + 1);
  return text;
}

}  // namespace

Schema::Schema(std::string text) : text_(std::move(text)), rules_(compile_schema(text_)) {}

std::vector<Violation> Schema::violations(std::string_view record) const {
  // Those at one offset keep the order in which they were found.
  std::multimap<std::size_t, Violation> by_offset;
  for (const Violation& violation : find_violations(rules_->top(), record))
    by_offset.emplace(violation.offset, violation);
  std::vector<Violation> found;
  found.reserve(by_offset.size());
  for (auto& [offset, violation] : by_offset) found.push_back(std::move(violation));
  return found;
}

std::size_t Schema::require_no_new_violation(std::string_view record, std::string_view before) const {
  const std::vector<Violation> found = violations(record);
  if (found.empty()) return 0;
  std::vector<Violation> old;
  try {
    old = find_violations(rules_->top(), before);
  } catch (const ContentError&) {
    old.clear();
  }
  std::unordered_map<std::uint64_t, std::int64_t> added;
  std::unordered_set<std::uint64_t> known;
  for (const Violation& violation : found) ++added[violation.kind];
  for (const Violation& violation : old) {
    --added[violation.kind];
    known.insert(violation.identity);
  }
  for (const Violation& violation : found) {
    if (added[violation.kind] > 0 && !known.contains(violation.identity))
      throw ContentError(TextPosition::of(record, violation.offset), violation.problem);
  }
  return found.size();
}

std::string Schema::blank_data() const {
  const std::string data = BlankWriter().value_for(&rules_->top());
  return data.starts_with('{') || data.starts_with('[') ? data : "{}";
}

std::string schema_path(const std::string& collection) { return join_path(collection, layout::kSchema); }

std::optional<std::string> read_schema_text(const Directory& root, const std::string& collection) {
  const ContentPtr content = Content::at(root, schema_path(collection));
  return content ? std::optional(schema_text_of(*content)) : std::nullopt;
}

ContentPtr description_content(const Directory& root, const std::string& collection, Description description,
                               FileStat stat) {
  if (const ContentPtr schema = Content::at(root, schema_path(collection))) {
    description.schema = schema_text_of(*schema);
    // rsync must see that the file has changed.
    stat.mtime = std::max(stat.mtime, schema->stat().mtime);
    stat.ctime = std::max(stat.ctime, schema->stat().ctime);
    stat.birth = std::max(stat.birth, schema->stat().birth);
  }
  return std::make_shared<Content>(stat, description.text());
}

std::string schema_problem(const Schema& schema, const std::string& path, std::string_view record) {
  try {
    const std::vector<Violation> violations = schema.violations(record);
    if (violations.empty()) return {};
    const ContentError first(TextPosition::of(record, violations.front().offset), violations.front().problem);
    const std::size_t more = violations.size() - 1;
    return reason_with_file(path, first) + (more > 0 ? fmt::format(" (and {} more)", more) : "");
  } catch (const ContentError& error) {
    return reason_with_file(path, error);
  }
}

}  // namespace storhfs
