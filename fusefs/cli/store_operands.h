#pragma once

#include "engine/collection/collection_writer.h"
#include "engine/format/catalog.h"
#include "engine/store/workspace.h"
#include "fusefs/cli/arguments.h"

namespace storhfs {

/// The ROOT and COLLECTION of a command that needs no mount.
class StoreOperands : Pinned {
 public:
  explicit StoreOperands(const Arguments& arguments);

  [[nodiscard]] const std::string& root_path() const { return root_path_; }
  [[nodiscard]] const Directory& root() const { return root_; }
  [[nodiscard]] Workspace& workspace() { return workspace_; }
  /// The collection, or the state of a queue, that is named. Throws ENOENT if there is none.
  [[nodiscard]] Site site() const;
  /// That one's collection, or all if none is named.
  [[nodiscard]] Catalog catalog(const Caller& caller) const;
  /// For new records. Its first write makes a document collection where there is none.
  [[nodiscard]] std::unique_ptr<CollectionWriter> make_writer();

 private:
  std::optional<std::string> path_;
  std::string root_path_;
  Os os_;
  Directory root_;
  Workspace workspace_{root_};
};

}  // namespace storhfs
