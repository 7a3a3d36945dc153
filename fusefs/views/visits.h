#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <optional>

#include "engine/os/process.h"
#include "engine/util/mutex.h"
#include "fusefs/views/view.h"

namespace storhfs {

/// What a process has done in a directory since it last listed it.
struct Visit {
  /// An entry at one end of the listing.
  struct End {
    std::uint64_t inode = 0;
    bool is_looked_at = false;
  };

  ProcessId process;
  std::size_t entries = 0;
  End first;
  End last;
  /// Lives for as long as the listing is open.
  std::weak_ptr<void> listing;
  /// Of records, here or below.
  std::size_t removals = 0;

  [[nodiscard]] bool awaits(const End& end) const { return process.pid != 0 && !end.is_looked_at; }
  [[nodiscard]] bool has_listing_open() const { return !listing.expired(); }
  /// Whether it has looked at the entries from end to end, as a tool does that compares directories.
  [[nodiscard]] bool is_survey() const { return process.pid != 0 && first.is_looked_at && last.is_looked_at; }
};

/// The visits to one directory in a view's path. A removal names one record, so only they tell whether it is
/// meant, or whether a tool has come upon the record by a second path. Thread-safe.
class Visits : Pinned {
 public:
  /// `above` is null unless the parent is a step that lacks an argument.
  Visits(const Volume& volume, std::shared_ptr<Visits> above) : volume_(volume), above_(std::move(above)) {}

  [[nodiscard]] ProcessId process_of(const Caller& caller) const;
  /// The attributes of `view`, whose visits these are and whose node is `node`. It counts as a look from
  /// above.
  [[nodiscard]] Attributes attributes_for(const Caller& caller, const View& view, NodeId node) const;

  void begin(Visit visit);
  /// Returns whether another process's look at it would still matter. The kernel must not cache it then.
  [[nodiscard]] bool looked_at(const Caller& caller, Identity entry);
  /// How many have begun.
  [[nodiscard]] std::uint64_t count() const { return count_; }
  /// The entries at which a look would matter, sorted. The kernel must not cache them.
  [[nodiscard]] std::vector<std::uint64_t> awaited_inodes();
  void removed_one(ProcessId process);
  [[nodiscard]] std::optional<Visit> of(ProcessId process);

  /// Whether the process has come here on a walk through all the values of the step above.
  [[nodiscard]] bool is_on_walk(ProcessId process) const;

 private:
  const Volume& volume_;
  std::shared_ptr<Visits> above_;
  Mutex mutex_;
  std::deque<Visit> visits_ GUARDED_BY(mutex_);
  std::atomic<std::uint64_t> count_ = 0;
};

class ViewDirectory;

/// The views that were listed last in a mount. Thread-safe.
class ListedViews : Pinned {
 public:
  void add(const std::shared_ptr<ViewDirectory>& view);
  [[nodiscard]] std::vector<std::shared_ptr<ViewDirectory>> all();

 private:
  Mutex mutex_;
  std::deque<std::weak_ptr<ViewDirectory>> views_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
