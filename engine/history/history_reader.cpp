#include "engine/history/history_reader.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "engine/history/history_paths.h"
#include "engine/history/limits.h"
#include "engine/util/path.h"

namespace storhfs {

bool HistoryReader::Found::is_newer_than(const Found& other) const {
  return std::tie(place.head.time, source->number, place.offset) >
         std::tie(other.place.head.time, other.source->number, other.place.offset);
}

HistoryReader::HistoryReader(History& history) : history_(history) {
  try {
    common_horizon_ = history_horizon(history);
  } catch (const Error& error) {
    problems_.insert(error.what());
  }
}

std::optional<EarlyExpiry> HistoryReader::early_expiry(const std::string& directory) {
  try {
    return early_expiry_in(history_.root(), directory);
  } catch (const Error& error) {
    problems_.insert(error.what());
    return std::nullopt;
  }
}

WallTime HistoryReader::horizon(const std::string& collection) const {
  const auto found = horizons_.find(collection);
  return found == horizons_.end() ? common_horizon_ : found->second;
}

WallTime HistoryReader::horizon() const {
  WallTime latest = common_horizon_;
  for (const auto& [collection, time] : horizons_) latest = std::max(latest, time);
  return latest;
}

void HistoryReader::read_horizon(const std::string& collection) {
  const auto expiry = early_expiry(history_directory_of(collection));
  horizons_[collection] = std::max(common_horizon_, expiry ? expiry->up_to : WallTime());
}

void HistoryReader::include(const std::string& collection, FunctionRef<bool(const std::string&)> wanted) {
  if (horizons_.contains(collection)) return;
  for (std::string& path : chapters_in(history_.root(), history_directory_of(collection))) {
    if (wanted(path)) sources_.push_back({collection, std::move(path), std::nullopt, sources_.size()});
  }
  read_horizon(collection);  // After the listing, so that it covers each chapter that the listing lacks.
}

void HistoryReader::include_at_and_below(const std::string& path) {
  for (const std::string& directory : history_directories(history_.root())) {
    std::set<std::string> failures;
    for (const std::string& each : chapters_in(history_.root(), directory)) {
      try {
        const Chapter* chapter = open(each);
        if (chapter == nullptr) continue;
        if (is_at_or_below(chapter->collection(), path)) include(std::string(chapter->collection()));
        failures.clear();
        break;
      } catch (const Error& error) {
        failures.insert(error.what());
      }
    }
    problems_.merge(failures);
    // Its horizon counts even if it has lost all its chapters.
    if (const auto expiry = early_expiry(directory); expiry && is_at_or_below(expiry->collection, path))
      include(expiry->collection);
  }
}

void HistoryReader::include_pending(HistoryEntry entry) {
  pending_.emplace(entry.time, record_key(entry.id));
  std::string collection = entry.collection;
  sources_.push_back({std::move(collection), {}, std::move(entry), sources_.size()});
}

const Chapter* HistoryReader::open(const std::string& path) {
  if (!last_opened_ || last_opened_->file().path() != path) {
    last_opened_.reset();
    if (auto file = history_.root().find_file(path)) last_opened_.emplace(std::move(*file));
  }
  return last_opened_ ? &*last_opened_ : nullptr;
}

std::vector<EntryPlace> HistoryReader::places_in(const Source& source) {
  if (source.pending) return {{EntryHead::of(*source.pending)}};
  std::vector<EntryPlace> places;
  try {
    last_opened_.reset();  // On shared storage only a new descriptor is sure to see what others have added.
    const Chapter* chapter = open(source.path);
    if (chapter == nullptr) read_horizon(source.collection);  // It has expired since it was listed.
    if (chapter == nullptr || chapter->collection() != source.collection) return {};
    if (auto index = chapter->index()) return std::move(*index);
    std::vector<EntryPlace> doubtful;
    history_.with_contents(*chapter, [&](const ChapterContents& contents) {
      places = contents.confirmed;
      doubtful = contents.doubtful;
      if (contents.is_damaged) problems_.insert(source.path + " is damaged in places");
    });
    std::ranges::copy(history_.that_happened(*chapter, doubtful), std::back_inserter(places));
  } catch (const Error& error) {
    problems_.insert(error.what());
  }
  return places;
}

std::vector<HistoryReader::Found> HistoryReader::newest(Filter matches, std::size_t most,
                                                        const std::optional<Found>& older_than) {
  const auto is_newer = [](const Found& left, const Found& right) { return left.is_newer_than(right); };
  std::vector<Found> found;
  std::optional<Found> floor;
  const auto keep_newest = [&] {
    const auto last = found.begin() + static_cast<std::ptrdiff_t>(most) - 1;
    std::ranges::nth_element(found, last, is_newer);
    floor = *last;
    found.resize(most);
  };
  // The newest chapters first, so that the floor soon keeps the rest out.
  for (const Source& source : std::views::reverse(sources_)) {
    const WallTime expired = horizon(source.collection);
    for (const EntryPlace& place : places_in(source)) {
      const Found each{place, &source};
      if (place.head.time <= expired || (floor && floor->is_newer_than(each)) ||
          (older_than && !older_than->is_newer_than(each)) || !matches(place.head, source.collection))
        continue;
      // A pending change may have reached its chapter since it was included.
      if (source.pending || !pending_.contains({place.head.time, place.head.record})) found.push_back(each);
      if (found.size() / 2 >= most) keep_newest();
    }
  }
  if (found.size() > most) keep_newest();
  std::ranges::sort(found, is_newer);
  return found;
}

std::optional<HistoryEntry> HistoryReader::load(const Found& found) {
  if (found.source->pending) return found.source->pending;
  try {
    if (const Chapter* chapter = open(found.source->path)) return chapter->entry_at(found.place);
    problems_.insert(found.source->path + " has expired while it was read");
  } catch (const Error& error) {
    problems_.insert(error.what());
  }
  return std::nullopt;
}

std::optional<HistoryReader::Found> HistoryCursor::peek() {
  if (next_ == page_.size() && page_.size() == page_size_) {
    page_size_ = std::clamp(4 * page_size_, history_limits::kFirstPage, history_limits::kLargestPage);
    page_ = reader_->newest(matches_, page_size_, page_.empty() ? std::nullopt : std::optional(page_.back()));
    next_ = 0;
  }
  return next_ < page_.size() ? std::optional(page_[next_]) : std::nullopt;
}

}  // namespace storhfs
