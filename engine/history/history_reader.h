#pragma once

#include <deque>
#include <set>

#include "engine/history/expiry.h"

namespace storhfs {

/// Finds entries in the chapters of some collections. It checks nobody's rights, and takes no lock. What it
/// cannot read it leaves out, and names in problems(). Not thread-safe.
class HistoryReader : Pinned {
 public:
  /// Where entries come from: a chapter, or a change that is still pending.
  struct Source {
    std::string collection;
    std::string path;
    std::optional<HistoryEntry> pending;
    std::size_t number = 0;
  };
  /// Valid for as long as its reader is.
  struct Found {
    EntryPlace place;
    const Source* source = nullptr;

    [[nodiscard]] const EntryHead& head() const { return place.head; }
    [[nodiscard]] bool is_newer_than(const Found& other) const;
  };
  using Filter = FunctionRef<bool(const EntryHead&, const std::string& collection)>;

  explicit HistoryReader(History& history);

  // Until one of these is called, it finds nothing.
  void include(const std::string& collection) {
    include(collection, [](const std::string& /*chapter*/) { return true; });
  }
  /// Only the chapters whose paths are `wanted`.
  void include(const std::string& collection, FunctionRef<bool(const std::string&)> wanted);
  void include_at_and_below(const std::string& path);
  void include_pending(HistoryEntry entry);

  /// The newest `most` entries that match and are older than `older_than`, newest first. Each call reads the
  /// index of every chapter.
  [[nodiscard]] std::vector<Found> newest(Filter matches, std::size_t most = SIZE_MAX,
                                          const std::optional<Found>& older_than = std::nullopt);
  /// Empty if it is damaged or gone.
  [[nodiscard]] std::optional<HistoryEntry> load(const Found& found);

  /// Up to this time, an included collection's entries have expired.
  [[nodiscard]] WallTime horizon(const std::string& collection) const;
  /// The latest of those. An operation that started after it has lost no entry in any included collection.
  [[nodiscard]] WallTime horizon() const;
  [[nodiscard]] const std::deque<Source>& sources() const { return sources_; }
  [[nodiscard]] const std::set<std::string>& problems() const { return problems_; }

 private:
  /// Null if it is gone.
  const Chapter* open(const std::string& path);
  std::optional<EarlyExpiry> early_expiry(const std::string& directory);
  void read_horizon(const std::string& collection);
  std::vector<EntryPlace> places_in(const Source& source);

  History& history_;
  WallTime common_horizon_;
  /// Of each included collection.
  std::map<std::string, WallTime> horizons_;
  std::deque<Source> sources_;
  std::set<std::pair<WallTime, std::uint64_t>> pending_;
  std::optional<Chapter> last_opened_;
  std::set<std::string> problems_;
};

/// Goes through the matching entries, newest first, in bounded memory.
class HistoryCursor {
 public:
  using Filter = std::function<bool(const EntryHead&, const std::string& collection)>;

  HistoryCursor(HistoryReader& reader, Filter matches) : reader_(&reader), matches_(std::move(matches)) {}

  /// Empty at the end.
  [[nodiscard]] std::optional<HistoryReader::Found> peek();
  void advance() { ++next_; }

 private:
  HistoryReader* reader_;
  Filter matches_;
  std::vector<HistoryReader::Found> page_;
  std::size_t next_ = 0;
  /// Each page is larger than the last, so that a short answer is quick and a long one reads few times.
  std::size_t page_size_ = 0;
};

}  // namespace storhfs
