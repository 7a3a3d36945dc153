#include "engine/query/field_cache.h"

#include <algorithm>

#include "engine/query/limits.h"

namespace storhfs {
namespace {

std::size_t cached_bytes(const Datum& datum) {
  constexpr std::size_t kTableOverhead = 12;
  return sizeof(RecordId) + kTableOverhead + datum.bytes();
}

std::size_t cached_bytes(const FieldCache::Answer& answer) {
  return answer.question.size() + (answer.ids.capacity() * sizeof(RecordId));
}

}  // namespace

void FieldBudget::make_room(const std::shared_ptr<FieldCache>& user, std::size_t bytes) {
  Lock lock(mutex_);
  users_.remove_if([&](const auto& other) {
    return other.expired() || (!other.owner_before(user) && !user.owner_before(other));
  });
  while (used_ + bytes > limit_ && !users_.empty()) {
    const auto oldest = std::move(users_.front());
    users_.pop_front();
    lock.unlock();
    if (const auto cache = oldest.lock()) cache->clear();
    lock.lock();
  }
  users_.push_back(user);
}

bool FieldBudget::take(std::size_t bytes) {
  if (used_.fetch_add(bytes) + bytes <= limit_) return true;
  used_ -= bytes;
  return false;
}

void FieldCache::erase(Column& column, const RecordId& id) {
  const Cell* cell = column.data.find(id);
  const std::size_t bytes = cell != nullptr ? cached_bytes(cell->second) : 0;
  column.data.erase(id);
  column.bytes -= bytes;
  budget_.used_ -= bytes;
}

void FieldCache::forget(const RecordId& id) {
  const Lock lock(mutex_);
  if (!in_use_) return;
  ++generation_;
  if (last_changes_.size() == query_limits::kMostChangesKept) last_changes_.pop_front();
  last_changes_.push_back(id);
  for (auto& [field, column] : columns_) erase(column, id);
}

void FieldCache::forget_if(FunctionRef<bool(const RecordId&)> doubtful) {
  const Lock lock(mutex_);
  ++generation_;
  last_changes_.clear();
  for (auto& [field, column] : columns_) {
    std::vector<RecordId> ids;
    column.data.scan(std::nullopt, [&](const Cell& cell) {
      if (doubtful(cell.first)) ids.push_back(cell.first);
      return true;
    });
    // From the end, so that the rest of a chunk need not move each time.
    for (; !ids.empty(); ids.pop_back()) erase(column, ids.back());
  }
}

void FieldCache::expire(Instant now, Duration ttl) {
  Lock lock(mutex_);
  if (emptied_ > now - ttl) return;
  emptied_ = now;
  lock.unlock();
  clear();
}

void FieldCache::clear() {
  const Lock lock(mutex_);
  for (const auto& [field, column] : std::exchange(columns_, {})) budget_.used_ -= column.bytes;
  for (const auto& answer : std::exchange(answers_, {})) budget_.used_ -= cached_bytes(*answer);
}

FieldCache::Generation FieldCache::generation() {
  const Lock lock(mutex_);
  in_use_ = true;
  return Generation{generation_};
}

std::optional<std::vector<RecordId>> FieldCache::changed_since_locked(Generation generation) const {
  const std::uint64_t count = generation_ - static_cast<std::uint64_t>(generation);
  if (count > last_changes_.size()) return std::nullopt;
  std::vector<RecordId> ids(last_changes_.end() - static_cast<std::ptrdiff_t>(count), last_changes_.end());
  sort_unique(ids);
  return ids;
}

std::optional<std::vector<RecordId>> FieldCache::changed_since(Generation generation) {
  const Lock lock(mutex_);
  return changed_since_locked(generation);
}

void FieldCache::find(const std::string& field, std::span<const RecordId> ids,
                      FunctionRef<void(std::size_t, const Datum&)> visit) {
  const Lock lock(mutex_);
  const auto column = columns_.find(field);
  if (column == columns_.end()) return;
  column->second.last_use = ++uses_;
  for (std::size_t number = 0; number < ids.size(); ++number) {
    if (const Cell* cell = column->second.data.find(ids[number])) visit(number, cell->second);
  }
}

bool FieldCache::drop_a_column(const std::string& kept) {
  const auto oldest = std::ranges::min_element(columns_, {}, [&](const auto& entry) {
    return entry.first == kept ? UINT64_MAX : entry.second.last_use;
  });
  if (oldest->first == kept) return false;
  budget_.used_ -= oldest->second.bytes;
  columns_.erase(oldest);
  return true;
}

void FieldCache::add(const std::string& field, Generation generation,
                     std::vector<std::pair<RecordId, Datum>> data) {
  std::size_t wanted = 0;
  for (const auto& [id, datum] : data) wanted += cached_bytes(datum);
  budget_.make_room(shared_from_this(), wanted);
  const Lock lock(mutex_);
  const auto changed = changed_since_locked(generation);
  if (!changed) return;
  Column& column = columns_[field];
  column.last_use = ++uses_;
  if (columns_.size() > query_limits::kMostColumns) drop_a_column(field);
  if (!std::ranges::is_sorted(data, {}, &Cell::first)) std::ranges::sort(data, {}, &Cell::first);
  for (Cell& cell : data) {
    if (std::ranges::binary_search(*changed, cell.first) || column.data.contains(cell.first)) continue;
    const std::size_t bytes = cached_bytes(cell.second);
    while (!budget_.take(bytes)) {
      if (!drop_a_column(field)) return;
    }
    column.bytes += bytes;
    column.data.insert(std::move(cell));
  }
}

std::shared_ptr<const FieldCache::Answer> FieldCache::answer_to(const std::string& question) {
  const Lock lock(mutex_);
  const auto found = std::ranges::find(answers_, question, &Answer::question);
  return found == answers_.end() ? nullptr : *found;
}

void FieldCache::keep(std::shared_ptr<const Answer> answer) {
  const std::size_t bytes = cached_bytes(*answer);
  budget_.make_room(shared_from_this(), bytes);
  const Lock lock(mutex_);
  auto earlier = std::ranges::find(answers_, answer->question, &Answer::question);
  if (earlier == answers_.end() && answers_.size() == query_limits::kMostAnswers) earlier = answers_.begin();
  if (earlier != answers_.end()) {
    budget_.used_ -= cached_bytes(**earlier);
    answers_.erase(earlier);
  }
  // Each lookup in a view would work its answer out again, so that counts for more than the columns.
  while (!budget_.take(bytes)) {
    if (columns_.empty() || !drop_a_column({})) return;
  }
  answers_.push_back(std::move(answer));
}

}  // namespace storhfs
