#include "engine/documents/index/index_image.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "engine/documents/index/index_keys.h"
#include "engine/documents/index/index_manifest.h"
#include "engine/documents/index/index_reader.h"
#include "engine/documents/index/range_lines.h"
#include "engine/json/php_json.h"
#include "engine/os/access.h"
#include "engine/os/thread.h"
#include "engine/util/error.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

struct RangeTexts {
  std::string base;
  RangeCheckpoints checkpoints;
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
  for (const Sortable& each : sorted) {
    const RangeLine line = RangeLine::adding(each.entry->value, each.entry->id);
    const std::string text = line.text();
    texts.checkpoints.add_line(line.key, text.size());
    texts.base += text;
  }
  return texts;
}

void add_to_image(IndexImage& image, const RecordId& id, IndexEntries entries) {
  ++image.records;
  for (auto& [path, file] : entries.lists)
    image.lists.try_emplace(path, std::move(file)).first->second.ids.push_back(id);
  for (auto& [field, value] : entries.ranges) image.ranges[field].push_back({std::move(value), id});
}

void merge_images(IndexImage& whole, IndexImage& part) {
  whole.records += part.records;
  whole.bytes += part.bytes;
  whole.corrupt.merge(part.corrupt);
  whole.unreadable.merge(part.unreadable);
  whole.lists.merge(part.lists);  // That leaves those that both have.
  for (const auto& [path, list] : part.lists) {
    auto& ids = whole.lists.at(path).ids;
    ids = merged_ids(ids, list.ids);
  }
  for (auto& [field, entries] : part.ranges)
    std::ranges::move(entries, std::back_inserter(whole.ranges[field]));
}

void change_image(IndexImage& image, const DocumentPaths& paths, const IndexImage::Changes& changes) {
  const auto is_changed = [&](const RecordId& id) { return changes.contains(id); };
  for (auto& [path, list] : image.lists) std::erase_if(list.ids, is_changed);
  for (auto& [field, entries] : image.ranges)
    std::erase_if(entries, [&](const IndexImage::RangeEntry& entry) { return is_changed(entry.id); });
  for (const auto& [id, fields] : changes) {
    image.corrupt.erase(paths.record(id));
    if (fields) add_to_image(image, id, IndexEntries::of(*fields, image.definitions));
  }
}

}  // namespace

IndexImage IndexImage::of(const Caller& caller, const Directory& root, const DocumentPaths& paths,
                          IndexDefinitions definitions) {
  std::vector<IndexImage> parts(root.os().threads());
  const std::vector<std::string> records =
      stored_record_paths(root, paths, [&](const std::string& directory, const Error& error) {
        parts[0].unreadable.emplace(directory, error);
      });
  in_parallel(caller, "reading records", parts.size(), records.size(),
              [&](std::size_t number, std::size_t thread) {
                IndexImage& part = parts[thread];
                try {
                  if (const auto record = read_stored_record(root, records[number], definitions, &part.bytes))
                    add_to_image(part, record->id, IndexEntries::of(record->fields, definitions));
                } catch (const ContentError& error) {
                  part.corrupt.emplace(records[number], reason_with_file(records[number], error));
                } catch (const Error& error) {
                  part.unreadable.emplace(records[number], error);
                }
              });
  for (IndexImage& part : std::span(parts).subspan(1)) merge_images(parts[0], part);
  parts[0].definitions = std::move(definitions);
  return std::move(parts[0]);
}

std::optional<IndexImage> IndexImage::of_new_indexes(const Caller& caller, const Directory& root,
                                                     const DocumentPaths& paths,
                                                     const IndexDefinitions& wanted, const Changes& changes) {
  // Saving a description is the way to mend a damaged manifest.
  const auto before =
      unless_it_fails_with({EIO}, [&] { return std::optional(read_index_manifest(root, paths)); });
  if (before == wanted) return std::nullopt;
  require_replace(caller, root, paths.manifest());
  require_replace(caller, root, paths.entries());
  if (wanted.empty()) return IndexImage();
  require_read_tree(caller, root, paths.data());

  IndexImage image = of(caller, root, paths, wanted);
  if (!changes.empty()) change_image(image, paths, changes);
  image.require_complete();
  for (const IndexDefinition& index : wanted) {
    if (index.unique && (!before || std::ranges::count(*before, index) == 0))
      image.require_unique(paths, index);
  }
  return image;
}

bool IndexImage::lacks(const DocumentPaths& paths, const RecordId& id) const {
  if (corrupt.empty() && unreadable.empty()) return false;
  return corrupt.contains(paths.record(id)) || unreadable.contains(paths.record(id)) ||
         unreadable.contains(paths.bucket(id.bucket())) || unreadable.contains(paths.data());
}

void IndexImage::require_readable() const {
  if (!unreadable.empty()) throw Error(unreadable.begin()->second);
}

void IndexImage::require_complete() const {
  require_readable();
  if (corrupt.empty()) return;
  Error refusal(EBADMSG, fmt::format("cannot build the indexes while {} corrupt; mend or remove {}",
                                     corrupt.size() == 1 ? "a record is"
                                                         : fmt::format("{} records are", corrupt.size()),
                                     corrupt.begin()->second));
  refusal.quote({{corrupt.begin()->first}, "cannot build the indexes while a record is corrupt"});
  throw Error(refusal);
}

void IndexImage::require_unique(const DocumentPaths& paths, const IndexDefinition& index) const {
  const auto clash = [&](const RecordId& first, const RecordId& second, const std::string& value) {
    Error refusal(EBADMSG,
                  fmt::format("the field {} cannot be unique: records {} and {} both have {}",
                              quote_json(index.field), first.text(), second.text(), shortened(value)));
    refusal.quote({{paths.record(first), paths.record(second)},
                   fmt::format("the field {} cannot be unique", quote_json(index.field))});
    return refusal;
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

std::string IndexImage::List::text() const {
  std::vector<std::string> texts;
  texts.reserve(ids.size());
  for (const RecordId& id : ids) texts.push_back(id.text());
  return file.text({texts.begin(), texts.end()});
}

void IndexImage::write_to(const Caller& caller, DurableTree& tree, const std::string& path,
                          const Ownership& owner) const {
  const Directory top = tree.directory(path, owner);
  const bool sync_at_once = top.on_local_filesystem();
  std::map<std::string, Directory, std::less<>> directories;
  const auto make_room_for = [&](const std::string& below) {
    if (const std::string_view parent = parent_path(below); !directories.contains(parent))
      directories.emplace(parent, tree.directory(join_path(path, parent), owner));
  };
  const auto write = [&](const std::string& below, const std::string& text) {
    const File file = directories.find(parent_path(below))->second.create_file(std::string(base_name(below)));
    owner.for_file().give_to(file, R_OK);
    file.write_at(0, text);
    if (!sync_at_once) file.sync();
  };
  std::vector<const List*> all;
  for (const auto& [below, list] : lists) {
    make_room_for(below);
    all.push_back(&list);
  }
  for (const auto& [field, entries] : ranges) make_room_for(RangeFiles(field).base);
  in_parallel(caller, "writing indexes", top.os().threads(), ranges.size() + all.size(),
              [&](std::size_t number, std::size_t /*thread*/) {
                if (number >= ranges.size()) {
                  const List& list = *all[number - ranges.size()];
                  write(list.file.path, list.text());
                  return;
                }
                const auto& [field, entries] =
                    *std::next(ranges.begin(), static_cast<std::ptrdiff_t>(number));
                const RangeTexts texts = range_texts(entries);
                write(RangeFiles(field).base, texts.base);
                write(RangeFiles(field).checkpoints, texts.checkpoints.text());
              });
  if (sync_at_once && !directories.empty()) top.sync_filesystem();
  for (const auto& [below, directory] : directories) directory.sync();
}

}  // namespace storhfs
