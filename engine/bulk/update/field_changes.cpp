#include "engine/bulk/update/field_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "engine/format/record_fields.h"
#include "engine/util/text.h"

namespace storhfs {

void FieldChanges::add(std::string field, std::optional<std::string> json) {
  if (field.find_first_not_of(" \t\r\n\v") == std::string::npos)
    throw Error(EINVAL, "a field's name is empty");
  if (field == kIdField) throw Error(EINVAL, "id is the record's id, which cannot change");
  if (std::ranges::count(changes_, field, &Change::field) > 0)
    throw Error(EINVAL, fmt::format("the field {} is named twice", shortened(field)));
  changes_.push_back({std::move(field), std::move(json)});
}

FieldChanges FieldChanges::of(const std::vector<std::string>& set, std::vector<std::string> unset) {
  const auto require_utf8 = [](std::string_view flag, const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      if (valid_utf8_size(word) < word.size())
        throw Error(EINVAL, fmt::format("--{} {} is not UTF-8", flag, shortened(word)));
    }
  };
  require_utf8("set", set);
  require_utf8("unset", unset);
  FieldChanges changes;
  for (const std::string& word : set) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos)
      throw Error(EINVAL, fmt::format("--set {} has no value; write FIELD=VALUE", shortened(word)));
    changes.add(word.substr(0, equals), json_or_string(word.substr(equals + 1)));
  }
  // Later elements of an array go first, so that each index means what it meant to the user.
  std::ranges::sort(unset, std::greater(), [](const std::string& field) {
    return std::pair(std::ranges::count(field, '.'), index_named(field.substr(field.rfind('.') + 1)));
  });
  for (std::string& field : unset) changes.add(std::move(field), std::nullopt);
  if (changes.changes_.empty()) throw Error(EINVAL, "give --set FIELD=VALUE or --unset FIELD");
  return changes;
}

std::string FieldChanges::applied_to(std::string record) const {
  for (const Change& change : changes_) {
    const RecordField field(record, change.field);
    record = change.json ? field.set(*change.json) : field.unset();
  }
  return record;
}

bool FieldChanges::sets(std::string_view field) const {
  return std::ranges::any_of(changes_,
                             [&](const Change& change) { return change.json && change.field == field; });
}

}  // namespace storhfs
