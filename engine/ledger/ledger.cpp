#include "engine/ledger/ledger.h"

#include "engine/format/ledger_format.h"
#include "engine/format/record_data.h"
#include "engine/ledger/kept_times.h"
#include "engine/ledger/limits.h"
#include "engine/os/ownership.h"
#include "engine/util/error.h"

namespace storhfs {
namespace {

void doubt_all(DirectoryChange& change) {
  change.doubtful = [](const RecordId&) { return true; };
  change.records = {};
}

void note_record(DirectoryChange& change, const RecordId& id, bool came_or_went) {
  change.listing = change.listing || came_or_went;
  if (change.records.size() == ledger_limits::kMostRecordsInInbox) doubt_all(change);
  if (!change.doubtful) change.records.push_back(id);
}

}  // namespace

void Ledger::load_once() {
  if (loaded_) return;
  std::array<IdIndex, kMostStates> states;
  replay_.catch_up({}, [&](const RecordId& id, StateNumber /*before*/, StateNumber after) {
    states.at(after).insert(id);
  });
  for (StateNumber state = 0; state < kMostStates; ++state)
    ids_.at(state).assign(std::move(states.at(state)));
  if (liveness_ == Liveness::kFrozen) restore_times(root_, *format_, replay_);
  problems_ = replay_.problems();
  loaded_ = true;
  report_problems();
  catch_up_locked({});  // For the events that collect() passed over meanwhile.
}

void Ledger::replay_to(Subscribers& subscribers, const Replay::Scrutiny& scrutiny) {
  const bool attributes =
      replay_.catch_up(scrutiny, [&](const RecordId& id, StateNumber before, StateNumber after) {
        if (before != after && after != kGone) ids_.at(after).set(id, true);
        if (before != after && before != kGone) ids_.at(before).set(id, false);
        for (auto& [inbox, subscriber] : subscribers) {
          if (subscriber.state == before || subscriber.state == after)
            note_record(subscriber.change, id, before != after);
        }
      });
  if (!attributes) return;
  for (auto& [inbox, subscriber] : subscribers) doubt_all(subscriber.change);
}

void Ledger::catch_up_locked(const Replay::Scrutiny& scrutiny) {
  std::erase_if(subscribers_, [](const auto& entry) { return entry.second.inbox.expired(); });
  replay_to(subscribers_, scrutiny);
  if (auto problems = replay_.problems(); problems != problems_) {
    problems_ = std::move(problems);
    report_problems();
    // The listing may end with an error now.
    for (auto& [inbox, subscriber] : subscribers_) subscriber.change.listing = true;
  }
}

void Ledger::report_problems() {
  const std::string path = format_->defining_file();
  findings_.set(path, path, replay_.is_gone() ? std::vector<std::string>() : problems_);
}

void Ledger::catch_up(const Replay::Scrutiny& scrutiny) {
  const Lock lock(mutex_);
  load_once();
  catch_up_locked(scrutiny);
}

LiveIds& Ledger::ids(StateNumber state) {
  if (!loaded_) {
    const Lock lock(mutex_);
    load_once();
  }
  return ids_.at(state);
}

std::optional<Ledger::Found> Ledger::find_locked(const RecordId& id) const {
  // What is known may be an older version.
  if (const std::string failure = replay_.failure(); !failure.empty()) throw Error(EIO, failure);
  const LedgerRecord* record = replay_.records().all().find(id);
  if (record == nullptr) return std::nullopt;
  return Found{record->state, replay_.stat_of(*record), replay_.readers()[record->file].file().path};
}

std::optional<Ledger::Found> Ledger::find(const RecordId& id) {
  const Lock lock(mutex_);
  load_once();
  return find_locked(id);
}

std::string Ledger::file_of(const std::optional<RecordId>& id) {
  if (!id) return format_->defining_file();
  const Lock lock(mutex_);
  load_once();
  const LedgerRecord* record = replay_.records().all().find(*id);
  return record != nullptr ? replay_.readers()[record->file].file().path : format_->files()->back().path;
}

FileStat Ledger::description_stat() {
  const File defining = root_.open_file(format_->defining_file(), O_PATH);
  const Ownership usual = Ownership::of(defining);
  FileStat stat = defining.stat();
  stat.birth = stat.mtime;  // Each snapshot has a new copy of the file.
  try {
    const LedgerFiles files = format_->files();
    for (const LedgerFile& each : *files) {
      const auto file = root_.find_file(each.path, O_PATH);
      const Ownership own = file ? Ownership::of(*file) : usual;
      const bool same_people = own.gid == usual.gid && own.acl == usual.acl;
      // With another group or ACL, the bits are about other people. Those who may all read lose nothing.
      const mode_t to_all = own.acl.empty() ? own.mode >> 3U & own.mode & S_IRWXO : 0;
      const mode_t allowed = same_people ? own.mode : to_all << 3U | to_all;
      stat.mode &= static_cast<std::uint16_t>(S_IFMT | S_IRWXU | allowed);
    }
  } catch (const Error&) {
    return stat;  // Whoever asks for a record is told why.
  }
  return stat;
}

std::optional<LedgerRecord> Ledger::record_of(const RecordId& id) {
  const Lock lock(mutex_);
  load_once();
  const LedgerRecord* record = replay_.records().all().find(id);
  return record != nullptr ? std::optional(*record) : std::nullopt;
}

std::optional<Ledger::Found> Ledger::find(StateNumber state, const RecordId& id) {
  const Lock lock(mutex_);
  load_once();
  const LedgerRecord* record = replay_.records().all().find(id);
  if (record == nullptr || record->state != state || !replay_.failure().empty()) catch_up_locked({});
  auto found = find_locked(id);
  return found && found->state == state ? found : std::nullopt;
}

/// Empty if the line is not there any more.
std::optional<std::string> Ledger::read_data(const LedgerRecord& record,
                                             const std::optional<File>& file) const {
  if (record.line_size == 0) return std::string(kEmptyData);
  std::string line(record.line_size, '\0');
  const auto json =
      file && file->read_at(record.offset, line) == line.size() ? unframe_line(line) : std::nullopt;
  const auto effect =
      json && checksum_before(*json) == record.checksum ? format_->parse(*json) : std::nullopt;
  if (!effect || effect->id != record.id || !effect->data) return std::nullopt;
  return std::string(*effect->data);
}

ContentPtr Ledger::open(StateNumber state, const RecordId& id) {
  for (int attempt = 0; attempt < ledger_limits::kReadAttempts; ++attempt) {
    Lock lock(mutex_);
    load_once();
    if (attempt == ledger_limits::kReadAttempts - 2) replay_.distrust();
    catch_up_locked({.thorough = attempt > 0, .all_files = attempt > 0});
    const auto found = find_locked(id);
    if (!found || found->state != state) return nullptr;
    const LedgerRecord record = *replay_.records().all().find(id);
    lock.unlock();
    if (const auto data = read_data(record, root_.find_file(found->path)))
      return std::make_shared<Content>(found->stat, record_line(id, *data));
  }
  throw Error(EIO, "the line of record " + id.text() + " keeps changing in place, which storh never does");
}

BulkRead Ledger::bulk_read(StateNumber state) {
  return [this, state,
          file = std::make_shared<std::optional<File>>()](const RecordId& id) -> std::optional<std::string> {
    Lock lock(mutex_);
    load_once();
    const auto found = find_locked(id);
    if (!found || found->state != state) return std::nullopt;
    const LedgerRecord record = *replay_.records().all().find(id);
    lock.unlock();
    std::optional<File>& last = *file;
    if (!last || last->path() != found->path) last = root_.find_file(found->path);
    if (const auto data = read_data(record, last)) return record_line(id, *data);
    last.reset();
    const ContentPtr content = open(state, id);
    return content ? std::optional(content->read_all()) : std::nullopt;
  };
}

void Ledger::require_complete() {
  const Lock lock(mutex_);
  load_once();
  // Also if the cause has passed, since the listing was made without what could not be read.
  const std::string failure = replay_.failure();
  if (!failure.empty()) catch_up_locked({});
  if (!failure.empty()) throw Error(EIO, "the listing is incomplete: " + failure);
  // A snapshot is what backups read, and they may have the last good copy of what a bad line held.
  if (liveness_ == Liveness::kFrozen && !problems_.empty())
    throw Error(EIO, "the listing is incomplete: " + problems_.front());
  if (const auto missing = replay_.missing_file())
    throw Error(EIO, "the listing is incomplete: " + *missing + " is missing");
}

Ledger::Tail Ledger::require_sound(bool locked) {
  const Lock lock(mutex_);
  load_once();

  catch_up_locked({.thorough = locked || !problems_.empty()});
  if (!problems_.empty())
    throw Error(EIO, "the collection is damaged, and takes no writes: " + problems_.front());
  const LedgerFileReader& last = replay_.readers().back();
  return {last.file().path, last.good_size(), last.lacks_newline()};
}

std::shared_ptr<Ledger::Inbox> Ledger::subscribe(StateNumber state) {
  auto inbox = std::make_shared<Inbox>();
  const Lock lock(mutex_);
  subscribers_.insert_or_assign(inbox.get(), Subscriber{inbox, state, {}});
  return inbox;
}

std::optional<DirectoryChange> Ledger::collect(const Inbox& inbox, const Replay::Scrutiny& scrutiny) {
  if (!loaded_) return std::nullopt;
  const Lock lock(mutex_);
  catch_up_locked(scrutiny);
  return std::exchange(subscribers_.at(&inbox).change, {});
}

bool Ledger::listing_changed(const Inbox& inbox) {
  const Lock lock(mutex_);
  return subscribers_.at(&inbox).change.listing;
}

}  // namespace storhfs
