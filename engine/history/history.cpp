#include "engine/history/history.h"

#include <algorithm>

#include "engine/history/expiry.h"
#include "engine/history/history_paths.h"
#include "engine/history/limits.h"

namespace storhfs {
namespace {

constexpr std::string_view kLatestName = "latest";

/// However wrong the clock is, there must be times left for later entries.
WallTime usable(WallTime time) {
  return std::chrono::floor<std::chrono::microseconds>(
      std::min<WallTime>(time, EntryHead::kLatest - std::chrono::years(1)));
}

WallTime latest_time_in_chapters(History& history) {
  WallTime latest;
  for (const std::string& directory : history_directories(history.root())) {
    std::map<std::optional<uid_t>, std::string> last_of_owner;
    for (const std::string& path : chapters_in(history.root(), directory))
      last_of_owner[owner_of_chapter(path)] = path;
    for (const auto& last : last_of_owner) {
      latest =
          std::max(latest, unless_it_fails([&] {
                     return history.newest_time_in(Chapter(history.root().open_file(last.second, O_RDONLY)));
                   }));
    }
  }
  return latest;
}

}  // namespace

HistorySettings History::settings() {
  const Lock lock(mutex_);
  if (!settings_) settings_ = HistorySettings::stored_in(root());
  return *settings_;
}

void History::follow(const HistorySettings& settings) {
  const Lock lock(mutex_);
  settings_ = settings;
}

OperationPtr History::own_operation() {
  const Lock lock(mutex_);
  if (!own_operation_) own_operation_ = Operation::start(root().os().wall_time(), ::geteuid(), "storhfs");
  return own_operation_;
}

WallTime History::newest_time_in(const Chapter& chapter) {
  WallTime newest;
  with_contents(chapter, [&](const ChapterContents& contents) { newest = contents.newest; });
  return newest;
}

/// Trouble with the order of times must stop no change.
WallTime History::latest_time_locked() {
  const auto noted = unless_it_fails([&] { return read_history_note(root(), history_path(kLatestName)); });
  if (noted && noted->size() == sizeof(WallTime)) {
    latest_time_ =
        std::max(latest_time_.value_or(WallTime()), std::min(Unpacker(*noted).time(), EntryHead::kLatest));
  } else if (!latest_time_) {
    latest_time_ = unless_it_fails([&] { return latest_time_in_chapters(*this); });
  }
  return *latest_time_;
}

WallTime History::latest_time() {
  const Lock lock(time_mutex_);
  return latest_time_locked();
}

void History::set_latest_time(WallTime time) {
  latest_time_ = time;
  std::string note;
  pack_time(note, time);
  // It is not synced: the recovery after a crash raises it again.
  unless_it_fails([&] { write_history_note(tree_, history_path(kLatestName), note); });
}

void History::stay_after(WallTime time) {
  const Lock lock(time_mutex_);
  if (usable(time) > latest_time_locked()) set_latest_time(usable(time));
}

WallTime History::next_time() {
  const WallTime now = usable(root().os().wall_time());
  if (!settings().is_on()) return now;
  const Lock lock(time_mutex_);
  const WallTime time = std::max(now, latest_time_locked() + std::chrono::microseconds(2));
  set_latest_time(time);
  return time;
}

std::shared_ptr<History::KnownChapter> History::known(const Chapter& chapter) {
  const Lock lock(mutex_);
  if (known_.size() == history_limits::kMostKnownChapters && !known_.contains(chapter.salt()))
    known_.erase(
        std::ranges::min_element(known_, {}, [](const auto& each) { return each.second->last_use.load(); }));
  auto& found = known_[chapter.salt()];
  if (!found) found = std::make_shared<KnownChapter>();
  found->last_use = ++uses_;
  return found;
}

void History::with_contents(const Chapter& chapter, FunctionRef<void(const ChapterContents&)> use) {
  const auto found = known(chapter);
  const Lock lock(found->mutex);
  if (chapter.file().stat().size < found->contents.commit_records_end) found->contents = {};
  chapter.read_on(found->contents);
  use(found->contents);
  if (found->contents.is_closed) found->contents = {};  // From now on its index serves.
}

std::vector<EntryPlace> History::that_happened(const Chapter& chapter,
                                               std::span<const EntryPlace> doubtful) const {
  std::vector<EntryPlace> happened;
  for (const EntryPlace& place : doubtful) {
    const HistoryEntry entry = chapter.entry_at(place);
    if (entry.shows_in(look_up_(entry.collection, entry.id))) happened.push_back(place);
  }
  return happened;
}

std::string History::last_chapter(const std::string& collection, uid_t owner) {
  const Lock lock(mutex_);
  sweeper_.sweep_entries(last_chapters_, [&](const auto& last) { return root().lacks(last.first.first); });
  return last_chapters_[{collection, owner}];
}

void History::set_last_chapter(const std::string& collection, uid_t owner, std::string path) {
  const Lock lock(mutex_);
  last_chapters_[{collection, owner}] = std::move(path);
}

std::shared_ptr<void> History::put_off_trims() {
  ++trims_put_off_;
  return {this, [](History* history) {
            --history->trims_put_off_;
            history->trim_now_if_due();
          }};
}

void History::trim_now_if_due() {
  // A command writes little, so a new chapter counts too. A restore starts thousands, and a trim looks at
  // all.
  const Instant now = root().os().now();
  if (growth_ < settings().chapter_size() && !(has_new_chapter_ && now >= next_idle_trim_.load())) return;
  has_new_chapter_ = false;
  next_idle_trim_ = now + history_limits::kBetweenIdleTrims;
  const std::uint64_t growth = growth_.exchange(0);
  try {
    trim_history(*this);
  } catch (const Error&) {
    growth_ += growth;
  }
}

}  // namespace storhfs
