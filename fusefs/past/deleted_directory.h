#pragma once

#include <unordered_map>

#include "fusefs/past/past_directory.h"

namespace storhfs {

/// `.deleted/`: the records that were removed through storhfs and are still missing, as they last were.
class DeletedDirectory final : public PastDirectory {
 public:
  using PastDirectory::PastDirectory;

  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller, Lister lister) override;

 private:
  /// Spares `ls -l` and `cp *` a search of the history for each name.
  struct Search {
    std::unique_ptr<VisibleHistory> history;
    std::unordered_map<std::uint64_t, VisibleHistory::Found> removals;
    std::uint64_t removals_then = 0;
    Instant expires;
  };

  std::optional<RecordImage> from_last_search(const Caller& caller, const RecordId& id);

  Mutex mutex_;
  Search search_ GUARDED_BY(mutex_);
};

/// The ids that the caller sees in the `.deleted/` of `directory`.
std::vector<RecordId> deleted_ids(const Caller& caller, DirectoryNode& directory);

}  // namespace storhfs
