#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "engine/store/workspace.h"

namespace storhfs {

/// Tells which records were removed since a moment, as far as that has left a trace: an entry in the history,
/// or a line in a log or a queue. No listing shows a record that has both come and gone. Not thread-safe.
class LaterRemovals : Pinned {
 public:
  /// The moment is now.
  explicit LaterRemovals(Workspace& workspace)
      : workspace_(workspace), last_entry_(workspace.history().next_time()) {}

  /// Notes where the site's files end. All lines of a site that is new count.
  void take_stock(const Site& site);
  /// Reads what has come since the last look. Under the lock.
  void look_again(const Site& site);
  /// `was_pending` excuses the one line of a removal that a mount had acknowledged by that moment.
  [[nodiscard]] bool contains(const RecordId& id, bool was_pending) const;

 private:
  /// Also notes the size that it has now.
  bool has_grown(const std::string& chapter);
  void read_new_lines(const Site& site);

  Workspace& workspace_;
  WallTime last_entry_;
  /// For chapters and the files of ledgers.
  std::map<std::string, std::uint64_t> read_up_to_;
  /// By record_key().
  std::unordered_set<std::uint64_t> recorded_;
  std::unordered_map<RecordId, std::size_t> removing_lines_;
};

}  // namespace storhfs
