#include "engine/format/record_diff.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>

#include "engine/format/limits.h"
#include "engine/json/php_json.h"
#include "engine/util/text.h"

namespace storhfs {

std::optional<std::vector<FieldChange>> diff_records(std::optional<std::string_view> before,
                                                     std::optional<std::string_view> after) {
  constexpr std::string_view kNoRecord = R"({"data":{}})";
  try {
    std::vector<FieldChange> changes = diff_json(before.value_or(kNoRecord), after.value_or(kNoRecord));
    if (!before || !after) {
      std::erase_if(changes, [](const FieldChange& change) {
        return change.path == FieldPath{"id"} ||
               (change.path == FieldPath{"data"} && !(change.before && change.after));
      });
    }
    return changes;
  } catch (const ContentError&) {
    return std::nullopt;
  }
}

bool same_record(std::string_view left, std::string_view right) {
  if (left == right) return true;
  try {
    const JsonTree one(left, Dialect::kStored);
    const JsonTree other(right, Dialect::kStored);
    return same_json(one.root(), other.root());
  } catch (const ContentError&) {
    return false;
  }
}

bool keeps_part_of_change(std::string_view before, std::string_view after, std::string_view later) {
  if (later == before) return false;
  const auto made = diff_records(before, after);
  const auto since = diff_records(after, later);
  if (!made || !since) return since.has_value() || later == after;
  std::set<FieldPath> changed_since;
  for (const FieldChange& change : *since) changed_since.insert(change.path);
  return std::ranges::any_of(*made, [&](const FieldChange& change) {
    const auto inside = changed_since.lower_bound(change.path);
    if (inside != changed_since.end() && std::ranges::mismatch(change.path, *inside).in1 == change.path.end())
      return false;
    for (FieldPath above = change.path; !above.empty(); above.pop_back()) {
      if (changed_since.contains(above)) return false;
    }
    return true;
  });
}

std::string field_name(const FieldPath& path) {
  const bool is_in_data = path.size() > 1 && path.front() == "data";
  return fmt::format("{}", fmt::join(std::span(path).subspan(is_in_data ? 1 : 0), "."));
}

std::string field_names(const std::vector<FieldPath>& paths) {
  std::vector<std::string> names;
  for (const FieldPath& path :
       std::span(paths).first(std::min(paths.size(), format_limits::kMostFieldsNamed)))
    names.push_back(quote_json(shortened(field_name(path))));
  if (paths.size() > format_limits::kMostFieldsNamed)
    names.push_back(fmt::format("and {} more", paths.size() - format_limits::kMostFieldsNamed));
  return fmt::format("{}", fmt::join(names, ", "));
}

std::vector<FieldPath> paths_of(const std::vector<FieldChange>& changes) {
  std::vector<FieldPath> paths;
  paths.reserve(changes.size());
  for (const FieldChange& change : changes) paths.push_back(change.path);
  return paths;
}

}  // namespace storhfs
