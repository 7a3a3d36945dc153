#pragma once

#include "engine/bulk/bulk_target.h"
#include "fusefs/commands/services.h"
#include "fusefs/save/saves.h"

namespace storhfs {

/// Leads a command's writes through the mount's own write paths.
class MountedTarget final : public BulkTarget {
 public:
  MountedTarget(const Volume& volume, UserBudget& budget)
      : BulkTarget(volume.store.workspace(), volume.writable().options().max_record_size),
        store_(volume.store),
        saves_(volume.writable()),
        budget_(budget) {}
  explicit MountedTarget(const TaskServices& services)
      : MountedTarget(services.volume(), services.views.budget) {}

  DirectoryWriter& writer(const std::string& path) override { return directory(path).writer; }
  void settle(const Caller& caller, const std::string& path) override;
  void flush_saves(const Caller& caller, const std::string& collection) override;
  std::shared_ptr<void> shut(const std::string& path) override { return directory(path).overlay.shut(); }
  std::optional<ContentPtr> pending(const std::string& path, const RecordId& id) override;
  std::vector<RecordId> pending_ids(const std::string& path) override {
    return directory(path).overlay.ids([](const PendingChange&) { return true; });
  }
  void cancel_removal(const std::string& path, const RecordId& id) override;
  std::shared_ptr<void> room_to_parse(const Caller& caller, std::uint64_t size) override {
    return charge_for_parsing(budget_, caller, size);
  }
  void announce(const std::string& path, const std::vector<RecordId>& ids) override;

 private:
  DirectorySaves& directory(const std::string& path);

  Store& store_;
  Saves& saves_;
  UserBudget& budget_;
  std::map<std::string, std::shared_ptr<DirectorySaves>> in_use_;
};

}  // namespace storhfs
