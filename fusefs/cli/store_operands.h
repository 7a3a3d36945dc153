#pragma once

#include "engine/collection/collection_writer.h"
#include "engine/format/catalog.h"
#include "engine/store/destination.h"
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
  /// The collection, or the state of a queue, that is named, and then its partitions. With --engine, those of
  /// that kind,
  /// even one that another hides. Throws ENOENT if there is none.
  [[nodiscard]] std::vector<Site> sites() const;
  /// Their collections, or all if none is named.
  [[nodiscard]] Catalog catalog(const Caller& caller) const;
  /// For new records. It says so on standard error when it makes a collection.
  [[nodiscard]] Destination destination();

 private:
  std::optional<std::string> path_;
  std::optional<Engine> engine_;
  std::string root_path_;
  Os os_;
  Directory root_;
  Workspace workspace_{root_};
};

}  // namespace storhfs
