#pragma once

#include "engine/collection/collection.h"
#include "engine/collection/collection_writer.h"
#include "engine/format/ledger_format.h"
#include "engine/snapshot/directory_mirror.h"
#include "engine/watch/watcher.h"

namespace storhfs {

class Workspace;

/// One row of the table of engines.
struct EngineTraits {
  Engine engine;
  std::shared_ptr<Collection> (*open)(Workspace& workspace, const Source& source, const Site& site,
                                      std::shared_ptr<WatchSet> watches);
  std::unique_ptr<CollectionWriter> (*make_writer)(Workspace& workspace, const Site& site,
                                                   const WriterOptions& options);
  CheckReport (*verify)(const Caller& caller, const Directory& root, const Site& site);
  Statistics (*measure)(const Caller& caller, const Directory& root, const Site& site);
  std::unique_ptr<Freezer> (*make_freezer)(Workspace& workspace, const Site& site, DirectoryMirror& top);
  /// Null unless the engine has indexes.
  Reindexed (*reindex)(const Caller& caller, Workspace& workspace, const Site& site);
  /// Null unless it is a ledger.
  std::unique_ptr<LedgerFormat> (*make_format)(const Directory& root, const std::string& path);
};

const EngineTraits& traits_of(Engine engine);

}  // namespace storhfs
