#include "engine/documents/index/index_reader.h"

#include <algorithm>

#include "engine/documents/index/index_keys.h"
#include "engine/documents/index/range_lines.h"

namespace storhfs {
namespace {

bool same_file(const std::optional<File>& left, const std::optional<File>& right) {
  return left && right ? left->is_same_file(*right) : !left && !right;
}

bool has_line_before(const File& file, std::uint64_t offset, const std::string& line) {
  return offset == 0 || file.read_part(offset - line.size() - 1, line.size()) == line;
}

}  // namespace

std::optional<std::string> read_whole_file(const Directory& root, const std::string& path) {
  const auto file = root.find_file(path);
  if (!file) return std::nullopt;
  return file->read_start(file->stat().size);
}

IdListText parse_id_list(std::string_view text, const std::string& path) {
  auto list = IdListText::parse(text);
  if (!list) throw Error(EIO, "the index file " + path + " is damaged; run storhfs reindex");
  return std::move(*list);
}

void add_listed_ids(const Directory& root, const std::string& path, std::vector<RecordId>& ids) {
  const auto text = read_whole_file(root, path);
  if (!text) return;
  for (const std::string_view listed : parse_id_list(*text, path).ids) {
    if (const auto id = RecordId::parse(listed)) ids.push_back(*id);
  }
}

std::string IndexReader::unique_key(const IndexDefinition& index, const Scalar& value) {
  // In a range index storh compares the values themselves, and -0.0 equals 0.0.
  return value_key(index.range && value == Scalar(0.0) ? Scalar(0.0) : value);
}

void IndexReader::refresh(RangeHolders& holders, const IndexDefinition& index) const {
  const auto apply = [&](std::string_view text) {
    holders.last_line = text;
    const auto line = RangeLine::parse(text);
    if (!line) return;
    const std::string key = unique_key(index, line->value);
    auto& ids = holders.by_value[key];
    ids.insert(ids.end(), line->added.begin(), line->added.end());
    for (const RecordId& id : line->removed) std::erase(ids, id);
    if (ids.empty()) holders.by_value.erase(key);
  };
  const RangeFiles files(index.field);
  auto base = root_.find_file(join_path(paths_.entries(), files.base));
  auto delta = root_.find_file(join_path(paths_.entries(), files.delta));
  // A save that fails takes its lines back.
  if (!same_file(base, holders.base) || !same_file(delta, holders.delta) ||
      (delta && !has_line_before(*delta, holders.delta_read, holders.last_line))) {
    holders = {std::move(base), std::move(delta)};
    if (holders.base) for_each_line(*holders.base, 0, true, apply);
  }
  if (holders.delta) holders.delta_read = for_each_line(*holders.delta, holders.delta_read, false, apply);
}

std::vector<RecordId> IndexReader::holders(const IndexDefinition& index, const Scalar& value) {
  std::vector<RecordId> ids;
  if (index.range) {
    const Lock lock(mutex_);
    RangeHolders holders = std::exchange(ranges_[index.field], {});  // Half a refresh must not stay.
    refresh(holders, index);
    if (const auto found = holders.by_value.find(unique_key(index, value)); found != holders.by_value.end())
      ids = found->second;
    ranges_[index.field] = std::move(holders);
    return ids;
  }
  add_listed_ids(root_, join_path(paths_.entries(), IdListFile::for_value(index.field, value).path), ids);
  return ids;
}

IndexReader::Traces IndexReader::traces_of(const RecordId& id, const IndexDefinitions& definitions) const {
  Traces traces;
  const std::string needle = id.text();
  for (const auto& [directory, field] : id_list_directories(definitions)) {
    for (const std::string& name : root_.names(join_path(paths_.entries(), directory))) {
      const std::string path = join_path(directory, name);
      const auto text =
          name.ends_with(".jsonc") ? read_whole_file(root_, join_path(paths_.entries(), path)) : std::nullopt;
      if (text && text->find(needle, text->rfind(R"("ids":[)")) != std::string::npos)
        traces.lists.push_back(path);
    }
  }
  for (const IndexDefinition& index : definitions) {
    if (!index.range) continue;
    std::map<std::string, Scalar> values;
    for_each_range_line(root_, paths_.entries(), index.field, [&](std::string_view text) {
      const auto line = text.find(needle) == std::string_view::npos ? std::nullopt : RangeLine::parse(text);
      if (line && std::ranges::count(line->added, id) > 0)
        values.emplace(value_key(line->value), line->value);
      if (line && std::ranges::count(line->removed, id) > 0) values.erase(value_key(line->value));
    });
    for (const auto& [key, value] : values) traces.ranges.emplace_back(index.field, value);
  }
  return traces;
}

}  // namespace storhfs
