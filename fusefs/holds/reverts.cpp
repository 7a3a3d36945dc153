#include "fusefs/holds/reverts.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/format/record_diff.h"
#include "engine/util/path.h"
#include "fusefs/holds/field_values.h"
#include "fusefs/holds/limits.h"

namespace storhfs {
namespace {

std::uint64_t bytes_of(const Applied::Rewrite& rewrite) {
  return std::max(hold_limits::kLeastWatchedBytes, rewrite.before.size() + rewrite.after.size());
}

}  // namespace

std::vector<FieldPath> reverted_fields(std::string_view before, std::string_view saved,
                                       std::string_view later) {
  std::vector<FieldPath> fields;
  if (later == saved) return fields;
  const Document old{std::string(before)};
  const Document ours{std::string(saved)};
  const Document theirs{std::string(later)};
  for_each_difference(old.root(), ours.root(), {theirs.root()}, [&](const Difference& field) {
    if (same_state(field.before, field.others.front()) &&
        !same_state(field.before, field.after, Numbers::kByValue))
      fields.push_back(field.path);
  });
  return theirs.is_sound() ? fields : std::vector<FieldPath>();
}

bool Reverts::erase(const Key& key, const Applied::Rewrite* rewrite) {
  const auto place = places_.find(key);
  if (place == places_.end() || (rewrite != nullptr && place->second->rewrite.get() != rewrite)) return false;
  bytes_ -= bytes_of(*place->second->rewrite);
  saves_.erase(place->second);
  places_.erase(place);
  return true;
}

void Reverts::saved(std::shared_ptr<DirectoryWriter> directory, const RecordId& id, const Applied& applied) {
  if (!applied.rewrite || !applied.after || bytes_of(*applied.rewrite) > hold_limits::kMostWatchedBytes / 2)
    return;
  const Key key{directory.get(), id};
  const Lock lock(mutex_);
  erase(key, nullptr);
  places_[key] =
      saves_.insert(saves_.end(), {key, std::move(directory), applied.rewrite, applied.after->stat});
  for (bytes_ += bytes_of(*applied.rewrite); bytes_ > hold_limits::kMostWatchedBytes;)
    erase(Key(saves_.front().key), nullptr);
}

void Reverts::forget(DirectoryWriter& directory, const RecordId& id) {
  const Lock lock(mutex_);
  erase({&directory, id}, nullptr);
}

void Reverts::check(DirectoryWriter& directory, const RecordId& id) {
  Lock lock(mutex_);
  const auto place = places_.find({&directory, id});
  if (place == places_.end()) return;
  const Save save = *place->second;
  lock.unlock();

  std::string stored;
  std::string backing_path;
  try {
    const auto engine = directory.current();
    if (const auto stat = engine->stat(id); stat && stat->same_bytes(save.stat)) return;
    if (const ContentPtr content = engine->read(id)) stored = content->read_all();
    backing_path = engine->backing_path(id);
  } catch (const Error&) {
    return;  // Whoever reads the record is told.
  }
  if (stored == save.rewrite->after) return;
  lock.lock();
  if (!erase(save.key, save.rewrite.get())) return;
  lock.unlock();

  const std::vector<FieldPath> fields = reverted_fields(save.rewrite->before, save.rewrite->after, stored);
  if (fields.empty()) return;
  const std::string shown = join_path(directory.path(), id.file_name());
  notes_.set("reverted " + shown, backing_path,
             {fmt::format(
                 "{}: the application's next write gave {} the old value back; to keep yours, save it again",
                 shown, field_names(fields))});
}

void Reverts::check_all() {
  Lock lock(mutex_);
  const std::list<Save> saves = saves_;
  lock.unlock();
  for (const Save& save : saves) check(*save.directory, save.key.second);
}

}  // namespace storhfs
