#include "engine/documents/index/index_update.h"

#include <algorithm>

#include "engine/documents/index/index_keys.h"
#include "engine/documents/limits.h"
#include "engine/os/thread.h"
#include "engine/util/hash.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

constexpr std::string_view kRebuildIntent = "rebuild";
constexpr std::string_view kUpdateIntent = "update";

}  // namespace

// "update", the records' ids, and then each list's path with its ids; all separated by spaces.
std::string IndexIntent::text() const {
  std::string words(rebuild ? kRebuildIntent : kUpdateIntent);
  for (const RecordId& id : records) (words += ' ') += id.text();
  for (const auto& [path, ids] : lists) {
    (words += ' ') += path;
    for (const RecordId& id : ids) (words += ' ') += id.text();
  }
  return words;
}

IndexIntent IndexIntent::parse(std::string_view text) {
  const auto words = split(text, ' ');
  const auto unknown = [&] { return Error(EIO, "the journal holds an unknown intent: " + shortened(text)); };
  if (words.empty() || (words[0] != kRebuildIntent && words[0] != kUpdateIntent)) throw unknown();
  IndexIntent intent{.rebuild = words[0] == kRebuildIntent};
  std::vector<RecordId>* list = nullptr;
  for (const std::string_view word : std::span(words).subspan(1)) {
    if (const auto id = RecordId::parse(word)) {
      intent.records.insert(*id);
      if (list != nullptr) list->push_back(*id);
    } else if ((word.starts_with("eq/") || word.starts_with("compound/")) &&
               word.find("..") == std::string_view::npos) {
      list = &intent.lists[std::string(word)];
    } else {
      throw unknown();
    }
  }
  return intent;
}

void IndexUpdate::move(const RecordId& id, const IndexEntries& from, const IndexEntries& to) {
  for (const auto& [path, list] : from.lists) {
    if (!to.lists.contains(path)) remove(id, path);
  }
  for (const auto& [path, list] : to.lists) {
    if (!from.lists.contains(path)) add(id, list);
  }
  const auto has = [](const IndexEntries& entries, const std::string& field, const Scalar& value) {
    const auto found = entries.ranges.find(field);
    return found != entries.ranges.end() && value_key(found->second) == value_key(value);
  };
  for (const auto& [field, value] : from.ranges) {
    if (!has(to, field, value)) append(field, RangeLine::removing(value, id));
  }
  for (const auto& [field, value] : to.ranges) {
    if (!has(from, field, value)) append(field, RangeLine::adding(value, id));
  }
}

void IndexUpdate::add(const RecordId& id, const IdListFile& list) {
  records_.insert(id);
  ListChange& change = lists_[list.path];
  if (!change.list) change.list = list;
  change.present[id] = true;
}

void IndexUpdate::remove(const RecordId& id, const std::string& list_path) {
  records_.insert(id);
  lists_[list_path].present[id] = false;
}

void IndexUpdate::append(const std::string& field, const RangeLine& line) {
  records_.insert(line.added.begin(), line.added.end());
  records_.insert(line.removed.begin(), line.removed.end());
  (line.added.empty() ? ranges_[field].removals : ranges_[field].additions) += line.text();
}

IndexIntent IndexUpdate::intent() const {
  IndexIntent intent{.records = records_};
  for (const auto& [path, change] : lists_) {
    auto& ids = intent.lists[path];
    for (const auto& [id, present] : change.present) ids.push_back(id);
  }
  return intent;
}

void IndexUpdate::stage_list(Staging& staging, const std::string& path, ListChange& change) const {
  const auto file = tree_->root().find_file(path);
  if (!file && !change.list) return;
  if (file) change.source = file->stat();
  std::uint64_t fingerprint = fingerprint_of(change.source);
  for (const auto& [id, is_present] : change.present)
    fingerprint = strong_hash(std::as_bytes(std::span(&id, 1)), fingerprint + (is_present ? 1 : 0));
  if (staging.reuse(path, fingerprint)) return;
  if (file) staging.pin(*file);

  // The old list is in `text`, or else in the file.
  std::string text = file ? "" : change.list->text({});
  std::string piece;
  const auto read = [&](std::uint64_t offset, std::size_t size) -> std::string_view {
    if (!text.empty()) return std::string_view(text).substr(offset, size);
    piece.resize(size);
    if (file->read_at(offset, piece) != size)
      throw Error(EIO, path + " is being rewritten in place, which storh never does");
    return piece;
  };
  auto after = EditedIdList::of(file ? change.source->size : text.size(), read, change.present);
  if (!after && file) {
    const std::string whole = file->read_start(change.source->size);
    IdListText list = parse_id_list(whole, path);
    std::ranges::sort(list.ids);
    text = list.text();
    after = EditedIdList::of(text.size(), read, change.present);
  }
  if (!after) throw Error(EIO, path + " is no list of ids");
  if (after->count == 0) {
    staging.remove(path);
    return;
  }
  staging.write(path, fingerprint, [&](const File& made) {
    std::uint64_t size = 0;
    after->for_each_piece(read, [&](std::string_view bytes) {
      made.write_at(std::exchange(size, size + bytes.size()), bytes);
    });
    owner_.for_file().give_to(made, R_OK);
    if (size >= documents_limits::kLargeList) made.start_sync();
  });
}

void IndexUpdate::stage_lists(Staging& staging) {
  std::vector<decltype(lists_)::pointer> all;
  all.reserve(lists_.size());
  for (auto& list : lists_) all.push_back(&list);
  in_parallel(staging.threads(), all.size(), [&](std::size_t number, std::size_t /*thread*/) {
    stage_list(staging, join_path(entries_, all[number]->first), all[number]->second);
  });
}

bool IndexUpdate::has_lost_large_list() const {
  return std::ranges::any_of(lists_, [&](const auto& list) {
    const std::optional<FileStat>& source = list.second.source;
    return source && source->size >= documents_limits::kLargeList &&
           fingerprint_of(source) != fingerprint_of(tree_->root().stat_of(join_path(entries_, list.first)));
  });
}

void IndexUpdate::append_range_lines() {
  for (const auto& [field, change] : ranges_) {
    File delta = tree_->file(join_path(entries_, RangeFiles(field).delta), O_RDWR, owner_);
    const std::uint64_t size = delta.stat().size;
    // Ours must not be joined to a line that the application left torn.
    char last = '\n';
    if (size > 0) std::ignore = delta.read_at(size - 1, std::span(&last, 1));
    const File& file = appended_to_.emplace_back(std::move(delta), size).first;
    file.write_at(size, (last == '\n' ? "" : "\n") + change.removals + change.additions);
    file.sync();
  }
}

void IndexUpdate::take_back_range_lines() const {
  for (const auto& [file, size] : appended_to_) {
    file.truncate(size);
    file.sync();
  }
}

}  // namespace storhfs
