#pragma once

#include "engine/bulk/bulk_target.h"
#include "engine/store/store.h"
#include "fusefs/save/saves.h"

namespace storhfs {

/// Leads a command's writes through the mount's own write paths.
class MountedTarget final : public BulkTarget {
 public:
  MountedTarget(Store& store, Saves& saves)
      : BulkTarget(store.workspace(), saves.options().max_record_size), store_(store), saves_(saves) {}

  DirectoryWriter& writer(const std::string& path) override { return directory(path).writer; }
  void settle(const Caller& caller, const std::string& path) override;
  void flush_saves(const Caller& caller, const std::string& collection) override;
  std::optional<ContentPtr> pending(const std::string& path, const RecordId& id) override;
  std::vector<RecordId> pending_ids(const std::string& path) override {
    return directory(path).overlay.ids([](const PendingChange&) { return true; });
  }
  void cancel_removal(const std::string& path, const RecordId& id) override;
  void announce(const std::string& path, const std::vector<RecordId>& ids) override;

 private:
  DirectorySaves& directory(const std::string& path);

  Store& store_;
  Saves& saves_;
  std::map<std::string, std::shared_ptr<DirectorySaves>> in_use_;
};

}  // namespace storhfs
