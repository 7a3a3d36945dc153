#pragma once

#include <map>
#include <mutex>

#include "fusefs/tree/context.h"

namespace storhfs {

class PrivateFile;
class StoreDirectory;

/// The names in one directory at which a write is a save: its records, and `.collection.json`.
class SavedNames : Pinned {
 public:
  explicit SavedNames(StoreDirectory& directory) : directory_(directory) {}

  std::optional<Entry> lookup(const Caller& caller, const Slot& slot);
  /// A node of its own for what is there now; null if there is nothing.
  std::shared_ptr<PrivateFile> private_file(const Slot& slot);
  [[nodiscard]] bool exists(const RecordId& id);
  /// Throws ENOENT or EACCES.
  ContentPtr read(const Caller& caller, const Slot& slot);
  void require_access(const Caller& caller, const Slot& slot, unsigned rights);

  Created create(const Caller& caller, const Slot& slot, mode_t mode, int flags);
  /// `parent` is the directory, or the view of it, that the request is for.
  void remove(const Caller& caller, const Slot& slot, NodeId parent);

  /// The name was given to a file in some other way than by create().
  void recreated(const Slot& slot);

 private:
  ContentPtr current(const Slot& slot);
  /// Gives up a file that was created and not yet saved. False if there is none.
  bool abandon(const Slot& slot);

  StoreDirectory& directory_;
  std::mutex mutex_;  // Guards all below.
  /// Files that were created and not yet saved. Whoever else wants the name must find it taken.
  std::map<Slot, std::weak_ptr<PrivateFile>> created_;
  std::size_t tidy_at_ = 0;
  /// The description cannot be removed, but a tool that removes it to create it anew must find it gone.
  pid_t description_remover_ = -1;
  Instant description_returns_;
};

}  // namespace storhfs
