#include "engine/documents/index/index_entries.h"

#include <fmt/format.h>

#include <numeric>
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

/// Takes all before the first id from `text`.
std::optional<IdListText> take_head(std::string_view& text) {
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
  return IdListText{*start, *value, *count, {}};
}

std::string head_text(const IdListText& list, std::size_t count) {
  return fmt::format(R"({},"count":{},"value":{},"ids":[)", list.field_and_key, count, list.value);
}

/// An id in quotes, and the comma or bracket after it.
constexpr std::size_t kEntrySize = RecordId::kTextSize + 3;

std::string_view id_of_entry(std::string_view entries, std::size_t number) {
  return entries.substr((number * kEntrySize) + 1, RecordId::kTextSize);
}

bool are_sorted_entries(std::string_view entries) {
  if (entries.size() % kEntrySize != 0) return false;
  const std::size_t count = entries.size() / kEntrySize;
  for (std::size_t number = 0; number < count; ++number) {
    const std::string_view entry = entries.substr(number * kEntrySize, kEntrySize);
    if (!entry.starts_with('"') || !entry.ends_with(number + 1 < count ? "\"," : "\"]")) return false;
    if (number > 0 && id_of_entry(entries, number) < id_of_entry(entries, number - 1)) return false;
  }
  return true;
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
  const auto head = take_head(text);
  if (!head) return std::nullopt;
  IdListText list = *head;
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
  std::string whole = head_text(*this, ids.size());
  whole.reserve(whole.size() + (ids.size() * kEntrySize) + 3);
  for (const std::string_view id : ids) ((whole += '"') += id) += "\",";
  if (!ids.empty()) whole.pop_back();
  return whole += "]}\n";
}

std::optional<EditedIdList> EditedIdList::of(std::string_view text, const std::map<RecordId, bool>& present) {
  const auto head = take_head(text);
  if (text.ends_with('\n')) text.remove_suffix(1);
  if (!head || !text.ends_with("]}")) return std::nullopt;
  const std::string_view entries = text == "]}" ? "" : text.substr(0, text.size() - 1);
  if (!are_sorted_entries(entries)) return std::nullopt;

  const std::size_t old_count = entries.size() / kEntrySize;
  EditedIdList edited;
  std::size_t next = 0;
  const auto keep_until = [&](std::size_t end) {
    if (end > next)
      edited.runs.emplace_back(entries.substr(next * kEntrySize, ((end - next) * kEntrySize) - 1));
    edited.count += end - next;
  };
  for (const auto& [id, is_present] : present) {
    const std::string wanted = id.text();
    std::size_t at = next;
    for (std::size_t end = old_count; at < end;) {
      if (const std::size_t middle = std::midpoint(at, end); id_of_entry(entries, middle) < wanted) {
        at = middle + 1;
      } else {
        end = middle;
      }
    }
    keep_until(at);
    if (is_present) edited.runs.emplace_back(fmt::format("\"{}\"", wanted));
    if (is_present) ++edited.count;
    while (at < old_count && id_of_entry(entries, at) == wanted) ++at;
    next = at;
  }
  keep_until(old_count);
  edited.head = head_text(*head, edited.count);
  return edited;
}

void EditedIdList::for_each_piece(FunctionRef<void(std::string_view)> visit) const {
  constexpr std::size_t kWorthAWrite = std::size_t{64} << 10U;
  std::string gathered = head;
  for (const auto& each : runs) {
    const std::string_view run = std::visit([](const auto& text) { return std::string_view(text); }, each);
    if (&each != runs.data()) gathered += ',';
    if (gathered.size() + run.size() < kWorthAWrite) {
      gathered += run;
    } else {
      visit(std::exchange(gathered, {}));
      visit(run);
    }
  }
  visit(gathered + "]}\n");
}

}  // namespace storhfs
