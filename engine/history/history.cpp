#include "engine/history/history.h"

#include <algorithm>

#include "engine/history/expiry.h"

namespace storhfs {

HistorySettings History::settings() {
  const Lock lock(mutex_);
  if (!settings_) settings_ = HistorySettings::stored_in(root());
  return *settings_;
}

void History::follow(const HistorySettings& settings) {
  const Lock lock(mutex_);
  settings_ = settings;
}

void History::name_own_operation(std::string command) {
  const Lock lock(mutex_);
  own_operation_ = Operation::start(root().os().wall_time(), ::geteuid(), std::move(command));
}

OperationPtr History::own_operation() {
  const Lock lock(mutex_);
  if (!own_operation_) own_operation_ = Operation::start(root().os().wall_time(), ::geteuid(), "storhfs");
  return own_operation_;
}

WallTime History::next_time(WallTime earlier) {
  using std::chrono::microseconds;
  const WallTime now = std::chrono::floor<microseconds>(root().os().wall_time());
  const Lock lock(mutex_);
  last_time_ = std::max(now, last_time_ + microseconds(2));
  // A chapter from a machine whose clock is ahead must not move the times of other collections.
  return std::max(last_time_, earlier + microseconds(2));
}

std::shared_ptr<History::KnownChapter> History::known(const Chapter& chapter) {
  constexpr std::size_t kMost = 64;
  const Lock lock(mutex_);
  if (known_.size() == kMost && !known_.contains(chapter.salt()))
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
  if (chapter.file().stat().size < found->contents.verdicts_end) found->contents = {};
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
  return last_chapters_[{collection, owner}];
}

void History::set_last_chapter(const std::string& collection, uid_t owner, std::string path) {
  const Lock lock(mutex_);
  last_chapters_[{collection, owner}] = std::move(path);
}

void History::trim_if_due() {
  // A command writes little, so a new chapter counts too. A restore starts thousands, and a trim looks at
  // all.
  const Instant now = root().os().now();
  if (growth_ < settings().chapter_size() && !(has_new_chapter_ && now >= next_idle_trim_.load())) return;
  has_new_chapter_ = false;
  next_idle_trim_ = now + std::chrono::seconds(1);
  const std::uint64_t growth = growth_.exchange(0);
  try {
    trim_history(*this);
  } catch (const Error&) {
    growth_ += growth;
  }
}

}  // namespace storhfs
