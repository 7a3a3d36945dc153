#pragma once

#include <map>
#include <string>

#include "engine/os/caller.h"
#include "engine/os/os.h"
#include "engine/util/mutex.h"
#include "fusefs/drafts/draft.h"
#include "fusefs/tree/record_nodes.h"
#include "fusefs/vfs/node.h"

namespace storhfs {

/// Files that cannot be removed: `.collection.json`, and a field's. A tool that removes one to create it anew
/// must find it gone, so it is hidden from that tool for a moment. Thread-safe.
class HiddenNames : Pinned {
 public:
  explicit HiddenNames(const Os& os) : os_(os) {}

  /// In the place of the caller's last one.
  void hide(const Caller& caller, std::string file);
  [[nodiscard]] bool hides(const Caller& caller, const std::string& file);
  void show(const std::string& file);

 private:
  struct Hiding {
    std::string file;
    Instant until;
  };

  const Os& os_;
  Mutex mutex_;
  /// Callers without a pid can be told apart only by their user.
  std::map<std::pair<pid_t, uid_t>, Hiding> hidings_ GUARDED_BY(mutex_);
};

class PrivateFile;

/// What a record's file stood for at one moment.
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
class RecordFiles : Pinned {
 public:
  RecordFiles(StoreDirectory& directory, RecordNodes& records)
      : directory_(directory), records_(records), hidden_(directory.store().os()) {}

  [[nodiscard]] StoreDirectory& directory() const { return directory_; }
  [[nodiscard]] RecordNodes& records() const { return records_; }
  /// For a node, which keeps the directory alive.
  [[nodiscard]] std::shared_ptr<RecordFiles> shared() { return {directory_.shared_from_this(), this}; }

  std::optional<Entry> lookup(const Caller& caller, const RecordOrDescription& name, const Showing& showing);
  [[nodiscard]] std::optional<FoundFile> find(const RecordOrDescription& name,
                                              const Presentation& presentation = {});
  /// A node of its own for what is there now; null if there is nothing.
  std::shared_ptr<PrivateFile> private_file(const RecordOrDescription& name,
                                            const Presentation& presentation = {});

  [[nodiscard]] bool exists(const RecordId& id);
  /// Null unless the name has no record, and a file is being created under it.
  [[nodiscard]] std::shared_ptr<Draft> unsaved_file(const RecordOrDescription& name,
                                                    const Presentation& presentation = {});
  /// Throws ENOENT or EACCES.
  ContentPtr read(const Caller& caller, const RecordOrDescription& name,
                  const Presentation& presentation = {});
  void require_access(const Caller& caller, const RecordOrDescription& name, unsigned rights);

  Created create(const Caller& caller, const RecordOrDescription& name, const Presentation& presentation,
                 NewMode mode, int flags);
  void set_attributes(const Caller& caller, const RecordOrDescription& name, const AttributeChange& change);
  /// `parent` is the directory, or the view of it, that the request is for.
  void remove(const Caller& caller, const RecordOrDescription& name, const Presentation& presentation,
              NodeId parent);

  /// In the place of a removal, for the description and for a field's file. See HiddenNames.
  void hide_from(const Caller& caller, const RecordOrDescription& name, const Presentation& presentation);
  [[nodiscard]] bool is_hidden_from(const Caller& caller, const RecordOrDescription& name,
                                    const Presentation& presentation);
  /// A file is taking the name, so whoever removed it meant to save.
  void reclaim(const RecordOrDescription& name, const Presentation& presentation = {});

 private:
  ContentPtr current(const RecordOrDescription& name, const Presentation& presentation);
  /// Sets what `errors` says of a field's file. An empty note takes that back.
  void note_on_field(const RecordId& id, const Presentation& presentation, std::string_view note);

  StoreDirectory& directory_;
  RecordNodes& records_;
  HiddenNames hidden_;
};

}  // namespace storhfs
