#include "engine/doc/index_image.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "engine/base/text.h"
#include "engine/doc/index_keys.h"
#include "engine/doc/index_reader.h"
#include "engine/doc/range_lines.h"
#include "engine/json/php_json.h"

namespace storhfs {
namespace {

constexpr std::size_t kCheckpointStride = 256;

struct RangeTexts {
  std::string base;
  std::string checkpoints;
};

RangeTexts range_texts(const std::vector<IndexImage::RangeEntry>& entries) {
  struct Sortable {
    std::string order;
    const IndexImage::RangeEntry* entry;
  };
  std::vector<Sortable> sorted;
  sorted.reserve(entries.size());
  for (const auto& entry : entries)
    sorted.push_back({range_key(entry.value) + '\t' + value_key(entry.value), &entry});
  std::ranges::sort(sorted, {}, [](const Sortable& each) { return std::tie(each.order, each.entry->id); });

  RangeTexts texts;
  for (std::size_t number = 0; number < sorted.size(); ++number) {
    const RangeLine line = RangeLine::adding(sorted[number].entry->value, sorted[number].entry->id);
    if (number % kCheckpointStride == 0) {
      texts.checkpoints +=
          fmt::format(R"({}{{"key":"{}","offset":{}}})", number == 0 ? "" : ",", line.key, texts.base.size());
    }
    texts.base += line.text();
  }
  texts.checkpoints =
      fmt::format("{{\"stride\":{},\"checkpoints\":[{}]}}\n", kCheckpointStride, texts.checkpoints);
  return texts;
}

}  // namespace

IndexImage IndexImage::of(const Directory& root, const DocumentPaths& paths, IndexDefinitions definitions) {
  IndexImage image{.definitions = std::move(definitions)};
  for (const std::string& path : stored_record_paths(root, paths)) {
    try {
      const auto record = read_stored_record(root, path, image.definitions);
      if (!record) continue;
      ++image.records;
      IndexEntries entries = IndexEntries::of(record->fields, image.definitions);
      for (auto& [list_path, file] : entries.lists) {
        image.lists.try_emplace(list_path, List{std::move(file), {}}).first->second.ids.push_back(record->id);
      }
      for (auto& [field, value] : entries.ranges)
        image.ranges[field].push_back({std::move(value), record->id});
    } catch (const ContentError& error) {
      image.corrupt.push_back(reason_with_file(path, error));
    }
  }
  return image;
}

void IndexImage::require_complete() const {
  if (corrupt.empty()) return;
  throw Error(EBADMSG,
              fmt::format("cannot build the indexes while {} corrupt; mend or remove {}",
                          corrupt.size() == 1 ? "a record is" : fmt::format("{} records are", corrupt.size()),
                          corrupt[0]));
}

void IndexImage::require_unique(const IndexDefinition& index) const {
  const auto clash = [&](const RecordId& first, const RecordId& second, const std::string& value) {
    return Error(EBADMSG,
                 fmt::format("the field {} cannot be unique: records {} and {} both have {}",
                             quote_json(index.field), first.text(), second.text(), shortened(value)));
  };
  for (const auto& [path, list] : lists) {
    if (list.file.field == index.field && list.ids.size() > 1)
      throw clash(list.ids[0], list.ids[1], list.file.value);
  }
  const auto range = ranges.find(index.field);
  if (range == ranges.end()) return;
  std::unordered_map<std::string, RecordId> holders;
  for (const RangeEntry& entry : range->second) {
    const auto [holder, first] = holders.emplace(IndexReader::unique_key(index, entry.value), entry.id);
    if (!first) throw clash(holder->second, entry.id, encode_json(entry.value));
  }
}

void IndexImage::write_to(DurableTree& tree, const std::string& path, const Ownership& owner) const {
  const Directory top = tree.directory(path, owner);
  const bool sync_at_once = top.on_local_filesystem();
  std::map<std::string, Directory, std::less<>> directories;
  const auto write = [&](const std::string& below, const std::string& bytes) {
    const std::string parent(parent_path(below));
    if (!directories.contains(parent))
      directories.emplace(parent, tree.directory(join_path(path, parent), owner));
    const File file = directories.at(parent).open_file(std::string(base_name(below)),
                                                       O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    owner.for_file().give_to(file, R_OK);
    file.write_at(0, bytes);
    if (!sync_at_once) file.sync();
  };
  for (const auto& [below, list] : lists) {
    std::vector<std::string> ids;
    ids.reserve(list.ids.size());
    for (const RecordId& id : list.ids) ids.push_back(id.text());
    write(below, list.file.text({ids.begin(), ids.end()}));
  }
  for (const auto& [field, entries] : ranges) {
    const RangeTexts texts = range_texts(entries);
    write(RangeFiles(field).base, texts.base);
    write(RangeFiles(field).checkpoints, texts.checkpoints);
  }
  if (sync_at_once && !directories.empty()) top.sync_filesystem();
  for (const auto& [below, directory] : directories) directory.sync();
}

}  // namespace storhfs
