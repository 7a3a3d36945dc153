#pragma once

#include "engine/util/mutex.h"
#include "fusefs/save/draft.h"
#include "fusefs/vfs/node.h"

namespace storhfs {

class DirectoryNode;
class PrivateFile;

/// What a saved name stood for at one moment.
struct FoundFile {
  FileStat stat;
  /// Null for a new file, and for one that cannot be read.
  ContentPtr content;
  /// Why it cannot be read. It can still be replaced.
  std::exception_ptr failure;
  /// Another open's draft, if the name has only that so far.
  std::weak_ptr<Draft> creation;
  /// RecordNodes::changes(), from before the content was read.
  std::uint64_t changes = 0;
};

/// The names in one directory at which a write is a save: its records, and `.collection.json`.
class SavedNames : Pinned {
 public:
  explicit SavedNames(DirectoryNode& directory) : directory_(directory) {}

  std::optional<Entry> lookup(const Caller& caller, const SavedName& name);
  [[nodiscard]] std::optional<FoundFile> find(const SavedName& name);
  /// A node of its own for what is there now; null if there is nothing.
  std::shared_ptr<PrivateFile> private_file(const SavedName& name);
  [[nodiscard]] bool exists(const RecordId& id);
  /// Null unless the name has no record, and a file is being created under it.
  [[nodiscard]] std::shared_ptr<Draft> unsaved_file(const SavedName& name);
  /// Throws ENOENT or EACCES.
  ContentPtr read(const Caller& caller, const SavedName& name);
  void require_access(const Caller& caller, const SavedName& name, unsigned rights);

  Created create(const Caller& caller, const SavedName& name, mode_t mode, int flags);
  void set_attributes(const Caller& caller, const SavedName& name, const AttributeChange& change);
  /// `parent` is the directory, or the view of it, that the request is for.
  void remove(const Caller& caller, const SavedName& name, NodeId parent);

  /// The description cannot be removed, but a tool that removes it to create it anew must find it gone.
  void hide_description_from(const Caller& caller);
  /// A file is taking the name, so whoever removed it meant to save.
  void reclaim(const SavedName& name);

 private:
  struct Hiding {
    pid_t thread;
    uid_t user;
    Instant until;
  };

  ContentPtr current(const SavedName& name);
  bool hides_description_from(const Caller& caller);

  DirectoryNode& directory_;
  Mutex mutex_;
  std::optional<Hiding> description_hidden_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
