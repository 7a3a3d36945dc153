#pragma once

#include "engine/bulk/restore/restore_writer.h"
#include "fusefs/commands/limits.h"
#include "fusefs/commands/requests.h"
#include "fusefs/commands/task.h"
#include "fusefs/past/versions_directory.h"
#include "fusefs/views/view.h"

namespace storhfs {

/// What a task needs of a mount.
struct TaskServices {
  /// Where the request's paths start. In a bind mount of a part of the store, that is the part.
  std::shared_ptr<DirectoryNode> top;
  WaitingRoom& waiting_room;
  LastVersions& last_versions;
  const ViewServices& views;

  [[nodiscard]] const Volume& volume() const { return top->volume(); }
  [[nodiscard]] Store& store() const { return top->store(); }
};

/// For taking a record of this size apart, while the result is kept. Throws ENOMEM.
inline std::shared_ptr<void> charge_for_parsing(UserBudget& budget, const Caller& caller,
                                                std::uint64_t size) {
  const Resources room{.memory = std::min(size * task_limits::kMemoryPerByte, task_limits::kLargestParse)};
  return std::make_shared<UserBudget::Charge>(budget.charge(caller.uid(), room));
}

struct TaskContext {
  const Caller& caller;
  const TaskServices& services;
  TaskOutput& output;
};

using TaskPtr = std::unique_ptr<Task>;
// Each gives null if it has answered already.
TaskPtr start_task(const TaskContext& context, const LocateRequest& request);
TaskPtr start_task(const TaskContext& context, const ListRequest& request);
TaskPtr start_task(const TaskContext& context, const RefusalRequest& request);
TaskPtr start_task(const TaskContext& context, const SaveRequest& request);
TaskPtr start_task(const TaskContext& context, const HistoryRequest& request);
TaskPtr start_task(const TaskContext& context, const UndoRequest& request);
TaskPtr start_task(const TaskContext& context, const ForgetRequest& request);
TaskPtr start_task(const TaskContext& context, const WatchRequest& request);
TaskPtr start_task(const TaskContext& context, const UpdateRequest& request);
TaskPtr start_task(const TaskContext& context, const SchemaRequest& request);
TaskPtr start_task(const TaskContext& context, const SnapshotsRequest& request);
TaskPtr start_task(const TaskContext& context, const BackupLockRequest& request);
TaskPtr start_task(const TaskContext& context, const BackupRequest& request);
TaskPtr start_task(const TaskContext& context, const ManifestRequest& request);
TaskPtr start_task(const TaskContext& context, const RestoreFromRequest& request);
TaskPtr start_task(const TaskContext& context, const ImportRequest& request);
TaskPtr start_task(const TaskContext& context, const PutRequest& request);

// The same for a store that is not mounted.
TaskPtr start_task(Store& store, RestoreWriter::Setting setting, TaskOutput& output,
                   const RestoreFromRequest& request);
TaskPtr start_task(Workspace& workspace, TaskOutput& output, const ImportRequest& request);
TaskPtr start_task(Workspace& workspace, TaskOutput& output, const PutRequest& request);

/// The daemon's half of a command.
struct Service {
  /// Who may run it.
  enum class Who : std::uint8_t {
    kReaders,  ///< But a request that changes something is always only for writers.
    kWriters,
  };
  /// Whether it keeps to a bind mount of a part of the store, and so may run there.
  enum class Reach : std::uint8_t { kWholeStore, kOnlyBelowTop };

  std::string_view name;
  Who who;
  Reach reach;
  /// `may_change` says that the caller was admitted as a writer, on a mount that takes writes.
  TaskPtr (*start)(const TaskContext& context, std::string_view request, bool may_change);

  template <typename Request>
  static Service of(Who who, Reach reach = Reach::kWholeStore) {
    return {Request::kName, who, reach,
            [](const TaskContext& context, std::string_view bytes, bool may_change) {
              const auto request = unpacked<Request>(bytes);
              if (!may_change && (!request.only_reads() || !Request::kMayOnlyRead))
                throw Error(EBADF, "this task needs the file open for writing");
              return start_task(context, request);
            }};
  }
};

}  // namespace storhfs
