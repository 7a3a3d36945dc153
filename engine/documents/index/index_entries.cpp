#include "engine/documents/index/index_entries.h"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "engine/documents/index/index_keys.h"
#include "engine/documents/limits.h"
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

/// Enough of a list to have all before its first id, or else all of it.
std::string start_of_list(std::uint64_t size, EditedIdList::Read read) {
  for (std::uint64_t wanted = 512;; wanted *= 4) {
    const std::string_view start = read(0, std::min(size, wanted));
    if (std::string_view rest = start; wanted >= size || take_head(rest)) return std::string(start);
  }
}

/// `before` is the id before the first, and becomes the last.
bool are_sorted_entries(std::string_view entries, bool is_end, std::string& before) {
  const char* last = before.data();
  for (const char* entry = entries.data(); entry != entries.data() + entries.size(); entry += kEntrySize) {
    const bool ends_list = is_end && entry + kEntrySize == entries.data() + entries.size();
    if (entry[0] != '"' || entry[kEntrySize - 2] != '"' || entry[kEntrySize - 1] != (ends_list ? ']' : ',') ||
        std::memcmp(entry + 1, last, RecordId::kTextSize) < 0)
      return false;
    last = entry + 1;
  }
  before = std::string(last, RecordId::kTextSize);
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

std::optional<EditedIdList> EditedIdList::of(std::uint64_t size, Read read,
                                             const std::map<RecordId, bool>& present) {
  const std::string start = start_of_list(size, read);
  std::string_view rest = start;
  const auto head = take_head(rest);
  if (!head) return std::nullopt;
  EditedIdList edited{.old_head_size = start.size() - rest.size()};
  const std::string_view tail = read(size - 3, 3);
  if (tail != "]}\n" && !tail.ends_with("]}")) return std::nullopt;
  const std::uint64_t entries_size = size - edited.old_head_size - (tail.ends_with('\n') ? 2 : 1);
  if (entries_size != 1 && entries_size % kEntrySize != 0) return std::nullopt;
  const std::size_t old_count = entries_size / kEntrySize;

  std::size_t next = 0;
  const auto keep_until = [&](std::size_t end, const std::optional<RecordId>& added) {
    edited.runs.push_back({next, std::max(next, end), added});
    edited.count += edited.runs.back().end - next + (added ? 1 : 0);
    next = edited.runs.back().end;
  };
  auto change = present.begin();
  std::string last(RecordId::kTextSize, '\0');
  for (std::size_t first = 0; first < old_count; first += documents_limits::kEntriesInPiece) {
    const std::size_t count = std::min(documents_limits::kEntriesInPiece, old_count - first);
    const std::string_view entries = read(edited.old_head_size + (first * kEntrySize), count * kEntrySize);
    if (!are_sorted_entries(entries, first + count == old_count, last)) return std::nullopt;
    for (std::size_t at = 0; change != present.end() && change->first.text() <= last; ++change) {
      const std::string wanted = change->first.text();
      while (id_of_entry(entries, at) < wanted) ++at;
      keep_until(first + at, std::nullopt);
      for (; at < count && id_of_entry(entries, at) == wanted; ++at) next = first + at + 1;
      if (at == count) break;  // The next piece may have the id again.
      if (change->second) keep_until(next, change->first);
    }
  }
  for (; change != present.end(); ++change) {
    if (change->second) keep_until(old_count, change->first);
  }
  keep_until(old_count, std::nullopt);
  edited.head = head_text(*head, edited.count);
  return edited;
}

void EditedIdList::for_each_piece(Read read, FunctionRef<void(std::string_view)> visit) const {
  // Each entry is followed by a comma, until the end takes the last one back.
  std::string gathered = head;
  for (const Run& run : runs) {
    for (std::size_t first = run.begin; first < run.end; first += documents_limits::kEntriesInPiece) {
      if (gathered.size() >= documents_limits::kEntriesInPiece * kEntrySize) {
        visit(gathered);
        gathered.clear();
      }
      (gathered += read(old_head_size + (first * kEntrySize),
                        std::min(documents_limits::kEntriesInPiece, run.end - first) * kEntrySize))
          .back() = ',';
    }
    if (run.added) fmt::format_to(std::back_inserter(gathered), "\"{}\",", run.added->text());
  }
  if (count > 0) gathered.pop_back();
  visit(gathered += "]}\n");
}

}  // namespace storhfs
