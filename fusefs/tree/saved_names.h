#pragma once

#include <map>
#include <mutex>

#include "engine/util/sweeper.h"
#include "fusefs/tree/context.h"

namespace storhfs {

class PrivateFile;
class DirectoryNode;

/// The names in one directory at which a write is a save: its records, and `.collection.json`.
class SavedNames : Pinned {
 public:
  explicit SavedNames(DirectoryNode& directory) : directory_(directory) {}

  std::optional<Entry> lookup(const Caller& caller, const SavedName& saved_name);
  /// A node of its own for what is there now; null if there is nothing.
  std::shared_ptr<PrivateFile> private_file(const SavedName& saved_name);
  [[nodiscard]] bool exists(const RecordId& id);
  /// Throws ENOENT or EACCES.
  ContentPtr read(const Caller& caller, const SavedName& saved_name);
  void require_access(const Caller& caller, const SavedName& saved_name, unsigned rights);

  Created create(const Caller& caller, const SavedName& saved_name, mode_t mode, int flags);
  /// `parent` is the directory, or the view of it, that the request is for.
  void remove(const Caller& caller, const SavedName& saved_name, NodeId parent);

  /// The name was given to a file in some other way than by create().
  void recreated(const SavedName& saved_name);

 private:
  ContentPtr current(const SavedName& saved_name);
  /// Gives up a file that was created and not yet saved. False if there is none.
  bool abandon(const SavedName& saved_name);

  DirectoryNode& directory_;
  std::mutex mutex_;  // Guards all below.
  /// Files that were created and not yet saved. Whoever else wants the name must find it taken.
  std::map<SavedName, std::weak_ptr<PrivateFile>> created_;
  Sweeper sweeper_;
  /// The description cannot be removed, but a tool that removes it to create it anew must find it gone.
  pid_t description_remover_ = -1;
  Instant description_returns_;
};

}  // namespace storhfs
