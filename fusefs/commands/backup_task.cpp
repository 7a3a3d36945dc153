#include <fmt/format.h>

#include "engine/backup/store_id.h"
#include "engine/backup/survey.h"
#include "engine/durable/kept_rights.h"
#include "engine/durable/state_directory.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/commands/services.h"
#include "fusefs/control/backup_manifest_file.h"
#include "fusefs/control/omissions.h"

namespace storhfs {
namespace {

/// Holds a lock until its command closes the file, or dies.
class HoldingTask final : public Task {
 public:
  HoldingTask(TaskOutput& output, LockPtr lock) : Task(output), lock_(std::move(lock)) {}

  Progress step(const Caller& /*caller*/) override { return Progress::kGoesOn; }
  [[nodiscard]] bool wants_input() const override { return true; }

 private:
  LockPtr lock_;
};

std::string snapshot_path(const Store& live, const std::string& name) {
  if (name.empty() || name.starts_with('.') ||
      name.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
    throw Error(EINVAL, fmt::format("'{}' is no name for a snapshot of {}", name, live.path()));
  return Snapshots::path_of(name);
}

std::optional<SnapshotSurvey::Earlier> take_for_backup(const Caller& caller, const Volume& volume,
                                                       const BackupRequest& request) {
  Store& live = volume.store;
  std::ignore = snapshot_path(live, request.snapshot);
  volume.writable().settle(caller);
  std::optional<SnapshotSurvey::Earlier> earlier;
  if (request.base) {
    auto inventory = Inventory::kept_in(live.root().open_directory(snapshot_path(live, *request.base)));
    AddedDocuments added = live.workspace().snapshots().renew(caller, *request.base, request.snapshot);
    if (inventory) earlier = {std::move(*inventory), std::move(added)};
  } else {
    live.workspace().snapshots().take(caller, request.snapshot, Sharing::kLinks);
  }
  live.log().info(fmt::format("took the snapshot {}", request.snapshot));
  return earlier;
}

void add_directories(const Caller& caller, const Store& live, const Inventory& inventory, bool with_ids,
                     BackupRequest::Answer& answer) {
  for (const auto& [path, listed] : inventory.directories) {
    BackupRequest::Listed& sent = answer.directories.emplace_back(
        BackupRequest::Listed{path, listed.has_description(), listed.site && !listed.site->state.empty()});
    if (with_ids) {
      for (const Inventory::Record& record : listed.records) pack_id(sent.ids, record.id);
    }
    if (sent.is_state || !may_access(caller, live.root(), path, R_OK)) continue;
    std::ranges::move(unrelated_entries(live.root(), path), std::back_inserter(answer.unrelated));
  }
}

}  // namespace

TaskPtr start_task(const TaskContext& context, const BackupLockRequest& request) {
  Store& live = context.services.store();
  require_access(context.caller, live.root(), "", W_OK | X_OK);
  LockPtr lock;
  try {
    // It never waits, since the holder may need this worker to get on.
    lock = StateDirectory(live.tree())
               .lock(CallerWithPatience(context.caller, {}),
                     join_path("backups", StateDirectory::key_for(request.name)));
  } catch (const LockBusy&) {
    lock = nullptr;
  }
  context.output.answer<BackupLockRequest>({lock != nullptr, live.path(), find_store_id(live.root())});
  return lock ? std::make_unique<HoldingTask>(context.output, std::move(lock)) : nullptr;
}

TaskPtr start_task(const TaskContext& context, const BackupRequest& request) {
  // Starting again would throw the copy away.
  const CallerWithPatience caller(context.caller, CallerWithPatience::kEndless);
  Store& live = context.services.store();
  require_access(caller, live.root(), "", W_OK | X_OK);
  const std::string store_id = make_store_id(live.tree());
  // After Ctrl-Z it is asked again, and may have come this far.
  std::optional<SnapshotSurvey::Earlier> earlier;
  if (!live.workspace().snapshots().has(request.snapshot))
    earlier = take_for_backup(caller, context.services.volume(), request);

  Store snapshot(live, snapshot_path(live, request.snapshot));
  SnapshotSurvey survey = SnapshotSurvey::of(caller, snapshot, "", SnapshotSurvey::Depth::kRecords,
                                             earlier ? &*earlier : nullptr, request.copied_at);
  survey.manifest.store = store_id;
  BackupRequest::Answer answer{survey.manifest.text(),
                               numbers_of(survey.manifest_rights),
                               {survey.groups.begin(), survey.groups.end()},
                               omission_lines(caller, snapshot, snapshot.omissions())};
  answer.has_backdated = survey.has_backdated;
  std::ranges::move(survey.problems, std::back_inserter(answer.problems));
  if (auto changes = earlier && answer.problems.empty() ? survey.inventory.changes_since(earlier->inventory)
                                                        : std::nullopt;
      changes && earlier) {
    answer.changes = {earlier->inventory.run, std::move(changes->written), std::move(changes->removed)};
  }
  const bool changes_will_do =
      answer.changes && answer.changes->since == request.copied_run && survey.manifest.corrupt.empty();
  add_directories(caller, live, survey.inventory, !changes_will_do, answer);
  if (request.keeps != BackupRequest::Keeps::kNothing) Snapshots::keep_time_taken(snapshot.root());
  if (request.keeps == BackupRequest::Keeps::kInventory) survey.inventory.keep_in(snapshot.root());
  if (request.keeps == BackupRequest::Keeps::kManifest)
    keep_manifest(snapshot.root(), answer.manifest, survey.manifest_rights);
  context.output.answer<BackupRequest>(std::move(answer));
  return nullptr;
}

TaskPtr start_task(const TaskContext& context, const ManifestRequest& request) {
  const Store& live = context.services.store();
  Store snapshot(live, snapshot_path(live, request.snapshot));
  context.output.answer<ManifestRequest>(SnapshotSurvey::of(context.caller, snapshot, request.directory,
                                                            SnapshotSurvey::Depth::kNames, nullptr, "")
                                             .manifest.text());
  return nullptr;
}

}  // namespace storhfs
