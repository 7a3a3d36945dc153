#include "engine/ledger/ledger_collection.h"

#include <unistd.h>
#include <algorithm>

#include "engine/format/schema/schema.h"
#include "engine/os/access.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

namespace storhfs {

LedgerCollection::LedgerCollection(const Source& source, const Site& site, std::shared_ptr<Ledger> ledger,
                                   std::shared_ptr<WatchSet> watches)
    : source_(source),
      root_(source.root()),
      site_(site),
      state_(site.state_number()),
      ledger_(std::move(ledger)),
      watches_(std::move(watches)) {
  if (!state_) return;
  watches_->add(ledger_->format().files_directory());
  watch_last_file();
  inbox_ = ledger_->subscribe(*state_);
  // A writer may have kept the ledger in memory while nobody watched its files.
  std::ignore = ledger_->collect(*inbox_, {.thorough = true, .all_files = true});
}

/// Empty if it is not known; whoever asks for a record is told why.
std::string LedgerCollection::last_file() const {
  return unless_it_fails([&] { return ledger_->format().files()->back().path; });
}

/// An append does not change the directory, which is all that polling would look at.
void LedgerCollection::watch_last_file() {
  std::string path = watches_->polls() ? last_file() : "";
  if (path == watched_file_) return;
  if (!watched_file_.empty()) watches_->remove(watched_file_);
  if (!path.empty()) watches_->add(path);
  watched_file_ = std::move(path);
}

FileStat LedgerCollection::description_stat() {
  FileStat stat = ledger_->description_stat();
  stat.set_size(Description{site_.engine, {}}.text().size());
  return stat;
}

ContentPtr LedgerCollection::description() {
  return description_content(root_, site_.collection, {site_.engine}, description_stat());
}

Footprint LedgerCollection::footprint() {
  Footprint newest;
  if (!state_) return newest;
  unless_it_fails_with({EACCES}, [&] {
    for (const std::string& path : {ledger_->format().files_directory(), last_file()}) {
      if (const auto stat = path.empty() ? std::nullopt : root_.stat_of(path))
        newest.mtime = std::max(newest.mtime, stat->mtime);
    }
  });
  return newest;
}

std::optional<FileStat> LedgerCollection::stat(const RecordId& id) {
  const auto found = state_ ? ledger_->find(*state_, id) : std::nullopt;
  return found ? std::optional(found->stat) : std::nullopt;
}

std::optional<FileStat> LedgerCollection::latest_stat(const RecordId& id) {
  ledger_->catch_up();
  return stat(id);
}

void LedgerCollection::require_complete_listing() {
  if (state_) ledger_->require_complete();
}

std::vector<RecordId> LedgerCollection::ids_in_order() {
  std::vector<std::pair<std::uint32_t, RecordId>> places;
  for (const RecordId& id : all_ids()) {
    if (const auto record = ledger_->record_of(id)) places.emplace_back(record->entered_line, id);
  }
  std::ranges::sort(places);
  std::vector<RecordId> ids;
  ids.reserve(places.size());
  for (const auto& [line, id] : places) ids.push_back(id);
  return ids;
}

void LedgerCollection::require_access(const Caller& caller, const std::optional<RecordId>& id,
                                      unsigned rights) {
  if (needs_no_check(caller)) return;
  if (!id) {
    source_.require_access(caller, ledger_->format().defining_file(), rights);
  } else if (const auto found = state_ ? ledger_->find(*state_, *id) : std::nullopt) {
    // Even its name is inside the file.
    source_.require_access(caller, found->path, rights | R_OK);
    // A snapshot's segment may be gone from the store, where a chmod of the log then could not reach it.
    if (source_.is_snapshot()) source_.require_access(caller, ledger_->format().defining_file(), R_OK);
    if ((rights & W_OK) != 0) source_.require_access(caller, last_file(), W_OK);
  }
}

void LedgerCollection::require_listing(const Caller& caller) {
  if (needs_no_check(caller) || !state_) return;
  const LedgerFiles files = ledger_->format().files();
  for (const LedgerFile& file : *files) source_.require_access(caller, file.path, R_OK);
  if (source_.is_snapshot()) source_.require_access(caller, ledger_->format().defining_file(), R_OK);
}

DirectoryChange LedgerCollection::absorb(std::span<const WatchEvent> events) {
  if (!inbox_) return {};
  const std::string directory = ledger_->format().files_directory();
  Replay::Scrutiny scrutiny{.thorough = true};
  for (const WatchEvent& event : events) {
    const std::string path = join_path(event.path, event.name);
    if (path == directory) {
      scrutiny.all_files = true;
      watches_->add(directory);
    } else if (event.path == directory) {
      scrutiny.paths.insert(path);
    }
  }
  const std::string last = last_file();
  scrutiny.paths.erase(last);  // That one is always looked at.
  watch_last_file();
  return ledger_->collect(*inbox_, scrutiny).value_or(DirectoryChange{.attributes = true});
}

}  // namespace storhfs
