#pragma once

#include "engine/bulk/restore/restore_writer.h"
#include "fusefs/tasks/task.h"

namespace storhfs {

class MountedTarget final : public RestoreTarget {
 public:
  explicit MountedTarget(const TaskServices& services) : services_(services) {}

  Store& store() override { return services_.volume().store; }
  DirectoryWriter& writer(const std::string& path) override { return saves().of(path).writer; }
  void settle(const Caller& caller, const std::string& path) override;
  void make_way(const Caller& holder, const std::string& path, const std::vector<RecordId>& ids) override;
  void announce(const std::string& path, const std::vector<RecordId>& ids) override;
  void await_readers(const Caller& caller) override { kernel_wait_.pass(caller, services_.volume()); }

 private:
  [[nodiscard]] Saves& saves() const { return services_.volume().writable(); }

  TaskServices services_;
  KernelWait kernel_wait_;
};

class UnmountedTarget final : public RestoreTarget {
 public:
  explicit UnmountedTarget(Store& store) : store_(store) {}

  Store& store() override { return store_; }
  DirectoryWriter& writer(const std::string& path) override;
  void settle(const Caller& caller, const std::string& path) override;

 private:
  Store& store_;
  std::map<std::string, DirectoryWriter> writers_;
};

}  // namespace storhfs
