#include "engine/bulk/import/later_writes.h"

#include <algorithm>

#include "engine/documents/buckets.h"
#include "engine/format/document_paths.h"
#include "engine/format/record_diff.h"
#include "engine/util/hash.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

/// A compaction changes a record's place and its time, and none of these.
std::uint64_t stamp_of_line(const LedgerRecord& record) {
  const std::array<std::uint32_t, 4> parts = {record.checksum, record.data_size, record.state, record.turns};
  return strong_hash(std::as_bytes(std::span(parts)));
}

}  // namespace

std::vector<LaterWrites::Known> LaterWrites::list_documents(const std::string& collection) const {
  std::vector<Known> found;
  const std::string data = DocumentPaths(collection).data();
  for (const std::string& directory : target_.root().names(data)) {
    const auto bucket = Bucket::parse(directory);
    if (!bucket) continue;
    target_.root().list_with_inodes(join_path(data, directory),
                                    [&](std::string_view name, EntryType /*type*/, std::uint64_t inode) {
                                      if (const auto id = record_in(*bucket, name))
                                        found.push_back({*id, true, inode});
                                    });
  }
  std::ranges::sort(found, {}, &Known::id);
  return found;
}

std::optional<std::uint64_t> LaterWrites::stamp_now(CollectionWriter& engine, const RecordId& id) const {
  if (!engine.site().layout().is_ledger) {
    const auto stat = engine.stat(id);
    return stat ? std::optional(stamp_of(*stat)) : std::nullopt;
  }
  const auto record = target_.workspace().ledgers().of(engine.site())->record_of(id);
  return record ? std::optional(stamp_of_line(*record)) : std::nullopt;
}

void LaterWrites::take_stock(const Site& site, const std::optional<std::vector<RecordId>>& only) {
  if (target_.writer(site.path()).current()->pending_flag().is_raised_by_others()) {
    HistoryReader reader(target_.workspace().history());
    reader.include(site.collection);
    auto& entries = old_entries_[site.collection];
    for (const HistoryReader::Found& found :
         reader.newest([](const EntryHead&, const std::string&) { return true; }))
      entries.emplace(found.head().record, found.head().time);
  }
  for (const RecordId& id : target_.pending_ids(site.path())) {
    if (const auto change = target_.pending(site.path(), id)) pending_.emplace(id, *change);
  }
  if (site.layout().is_ledger) {
    const auto ledger = target_.workspace().ledgers().of(site);
    ledger->require_sound(false);
    for (StateNumber state = 0; state < kMostStates; ++state) {
      for (const RecordId& id : ledger->ids(state).all()) {
        if (const auto record = ledger->record_of(id)) known_.insert({id, false, stamp_of_line(*record)});
      }
    }
  } else if (only) {
    const auto engine = target_.writer(site.path()).current();
    for (const RecordId& id : *only) {
      if (const auto stamp = stamp_now(*engine, id)) known_.insert({id, false, *stamp});
    }
  } else {
    for (const Known& each : list_documents(site.collection)) known_.insert(each);
  }
  removals_.take_stock(site);
}

void LaterWrites::look_again(CollectionWriter& engine) {
  late_entries_.clear();
  reader_.reset();
  has_looked_for_removals_ = false;
  engine.require_sound();  // A log or a queue reads its new lines.
}

bool LaterWrites::was_pending_elsewhere(CollectionWriter& engine, const RecordId& id) {
  const auto old = old_entries_.find(engine.site().collection);
  if (old == old_entries_.end()) return false;
  HistoryReader& reader = reader_ ? *reader_ : reader_.emplace(target_.workspace().history());
  if (reader.sources().empty()) {
    reader.include(old->first);
    for (const HistoryReader::Found& found : reader.newest([&](const EntryHead& head, const std::string&) {
           return !old->second.contains({head.record, head.time});
         }))
      late_entries_.emplace(found.head().record, found);
  }
  const auto found = late_entries_.find(record_key(id));
  const auto entry = found != late_entries_.end() ? reader.load(found->second) : std::nullopt;
  if (!entry || entry->made_at() > since_) return false;
  return entry->after ? has_bytes(engine.read(id), entry->after->bytes) : !engine.image(id);
}

bool LaterWrites::has_changed(CollectionWriter& engine, const RecordId& id) {
  const bool differs = differs_from_stock(engine, id);
  if (differs && (target_.pending(engine.site().path(), id) || !was_pending_elsewhere(engine, id)))
    return true;
  // It is as it was, but it may have come and gone.
  if (!std::exchange(has_looked_for_removals_, true)) removals_.look_again(engine.site());
  return removals_.contains(id, differs || pending_.contains(id)) && !engine.image(id);
}

bool LaterWrites::differs_from_stock(CollectionWriter& engine, const RecordId& id) const {
  const auto pending = target_.pending(engine.site().path(), id);
  if (const auto earlier = pending_.find(id); earlier != pending_.end()) {
    const ContentPtr shown = pending ? *pending : engine.read(id);
    return shown && earlier->second ? !same_record(shown->read_all(), earlier->second->read_all())
                                    : shown != earlier->second;
  }
  const Known* known = known_.find(id);
  if (pending) return true;
  if (known == nullptr || !known->is_inode)
    return stamp_now(engine, id) != (known != nullptr ? std::optional(known->stamp) : std::nullopt);

  const auto stat = engine.stat(id);
  // A time that lies ahead is from before the clock was set back, unless another machine's clock gave it.
  const WallTime now =
      target_.workspace().tree().is_local() ? target_.root().os().wall_time() : WallTime::max();
  const auto is_later = [&](WallTime time) { return time > since_ && time <= now; };
  return !stat || stat->inode != known->stamp || is_later(stat->steady_ctime()) ||
         (is_later(stat->mtime) && is_later(stat->ctime));
}

void LaterWrites::add_own_write(CollectionWriter& engine, const RecordId& id, const Outcome& outcome) {
  pending_.erase(id);
  known_.erase(id);
  const auto version = engine.site().layout().is_ledger ? std::nullopt : require_success(outcome);
  if (const auto stamp = version ? stamp_of(version->stat) : stamp_now(engine, id))
    known_.insert({id, false, *stamp});
}

}  // namespace storhfs
