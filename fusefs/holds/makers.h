#pragma once

#include <map>
#include <set>
#include <unordered_set>

#include "engine/format/engine_layout.h"
#include "fusefs/holds/holder.h"

namespace storhfs {

/// Which records each running program has saved, as far as they are in a log or a queue or may get there.
/// Thread-safe.
class Makers : Pinned {
 public:
  /// `id` is empty for the description.
  void saved(const ProcessPtr& process, const Site& site, const std::optional<RecordId>& id);
  [[nodiscard]] bool has_saved(const ProcessPtr& process, const Site& site, const RecordId& id);
  [[nodiscard]] bool has_described(const ProcessPtr& process, const Site& site);
  [[nodiscard]] bool has_saved_anything(const ProcessPtr& process);

 private:
  /// With the inode of its executable, since a shell hands its process on to its last command.
  using Program = std::pair<ProcessId, std::uint64_t>;
  struct Made {
    std::unordered_set<HoldKey> records;
    /// All records in these count. Documents get into a log or a queue only while their collection is new.
    std::set<std::string> directories;
    std::set<std::string> described;
  };

  static Program program_of(const ProcessPtr& process);

  Mutex mutex_;
  std::map<Program, Made> made_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
