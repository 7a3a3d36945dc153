#include "engine/documents/index/index_entries.h"

#include <fmt/core.h>

#include <utility>
#include "engine/documents/index/index_keys.h"
#include "engine/json/php_json.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

std::string equality_directory(const std::string& field) { return "eq/" + to_hex(field); }

std::string compound_directory(const std::string& left, const std::string& right) {
  return fmt::format("compound/{}-{}", to_hex(left), to_hex(right));
}

}  // namespace

IdListFile IdListFile::for_value(const std::string& field, const Scalar& value) {
  std::string key = value_key(value);
  return {fmt::format("{}/{}.jsonc", equality_directory(field), key), field, std::move(key),
          encode_json(value)};
}

std::string IdListFile::text(const std::vector<std::string_view>& ids) const {
  const std::string start = fmt::format(R"({{"field":{},"key":"{}")", quote_json(field), key);
  return IdListText{start, value, {}, ids}.text();
}

IndexEntries IndexEntries::of(const Fields& fields, const IndexDefinitions& definitions) {
  IndexEntries entries;
  std::vector<const IdListFile*> pairable;
  for (const IndexDefinition& index : definitions) {
    const auto found = fields.find(index.field);
    if (found == fields.end()) continue;
    if (index.range) {
      entries.ranges.emplace(index.field, found->second.value);
      continue;
    }
    const IdListFile made = IdListFile::for_value(index.field, found->second.value);
    const IdListFile& right = entries.lists.emplace(made.path, made).first->second;
    if (!index.in_compounds()) continue;
    for (const IdListFile* left : pairable) {
      const std::string key = compound_key(left->key, right.key);
      const std::string path = fmt::format("{}/{}.jsonc", compound_directory(left->field, right.field), key);
      entries.lists.emplace(path, IdListFile{path, left->field + '\t' + right.field, key, "null"});
    }
    pairable.push_back(&right);
  }
  return entries;
}

std::map<std::string, std::string> id_list_directories(const IndexDefinitions& definitions) {
  std::map<std::string, std::string> directories;
  for (auto left = definitions.begin(); left != definitions.end(); ++left) {
    if (!left->range) directories.emplace(equality_directory(left->field), left->field);
    for (auto right = left + 1; right != definitions.end() && left->in_compounds(); ++right) {
      if (right->in_compounds()) {
        directories.emplace(compound_directory(left->field, right->field), left->field + '\t' + right->field);
      }
    }
  }
  return directories;
}

std::optional<IdListText> IdListText::parse(std::string_view text) {
  // A quote inside a JSON string is escaped, so no value can imitate these.
  const auto take_until = [&](std::string_view marker) -> std::optional<std::string_view> {
    const auto at = text.find(marker);
    if (at == std::string_view::npos) return std::nullopt;
    return std::exchange(text, text.substr(at + marker.size())).substr(0, at);
  };
  const auto start = take_until(R"(,"count":)");
  const auto count = take_until(R"(,"value":)");
  const auto value = take_until(R"(,"ids":[)");
  if (!start || !count || !value || !start->starts_with(R"({"field":")")) return std::nullopt;

  IdListText list{*start, *value, *count, {}};
  constexpr std::size_t kQuotedId = RecordId::kTextSize + 2;
  list.ids.reserve(text.size() / kQuotedId);
  while (text.size() > kQuotedId && text[0] == '"' && text[kQuotedId - 1] == '"') {
    list.ids.push_back(text.substr(1, RecordId::kTextSize));
    text.remove_prefix(kQuotedId + (text[kQuotedId] == ',' ? 1 : 0));
  }
  if (text != "]}\n" && text != "]}") return std::nullopt;
  return list;
}

std::string IdListText::text() const {
  std::string whole = fmt::format(R"({},"count":{},"value":{},"ids":[)", field_and_key, ids.size(), value);
  whole.reserve(whole.size() + (ids.size() * (RecordId::kTextSize + 3)) + 3);
  for (const std::string_view id : ids) ((whole += '"') += id) += "\",";
  if (!ids.empty()) whole.pop_back();
  return whole += "]}\n";
}

}  // namespace storhfs
