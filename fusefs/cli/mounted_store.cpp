#include "fusefs/cli/mounted_store.h"

#include "engine/history/version_names.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/commands/task_node.h"
#include "fusefs/control/backup_manifest_file.h"
#include "fusefs/control/errors.h"
#include "fusefs/control/loaded_file.h"
#include "fusefs/control/metrics.h"
#include "fusefs/control/snapshots_directory.h"
#include "fusefs/control/stats.h"
#include "fusefs/control/status.h"
#include "fusefs/past/deleted_directory.h"
#include "fusefs/vfs/generated_file.h"
#include "fusefs/views/steps.h"

namespace storhfs {

MountedStore::MountedStore(Store& store, KernelCache& kernel, const RequestCounts& requests,
                           const FilesystemOptions& options)
    : store_(store),
      requests_(requests),
      options_(options),
      scheduler_(store.os(), store.log()),
      write_scheduler_(store.os(), store.log()),
      metadata_(options.cache, store.os(), scheduler_),
      view_cache_(options.view_cache_bytes),
      mistakes_(store.root()),
      view_services_{
          store.workspace().findings(), mistakes_, budget_, asked_sizes_, listed_views_, options.zero_open,
          options.allow_other},
      kernel_(kernel, !options.zero_open, options.cache.bytes),
      read_ahead_(kernel, kernel_.nodes, store.os(), store.log()),
      lock_wait_log_(store.root(), scheduler_, store.log()),
      lock_retries_(store.os(), scheduler_, kernel_.invalidations),
      saves_(store.workspace(), options.write,
             {write_scheduler_, waiting_room_, lock_wait_log_, requests, store.log()}, lock_retries_),
      offer_{STORHFS_VERSION, all_services()},
      reserved_names_(reserved_names()),
      volume_(std::make_shared<Volume>(Volume{store,
                                              "",
                                              kernel_,
                                              scheduler_,
                                              reserved_names_,
                                              {view_cache_, &metadata_, &read_ahead_, options.cache_ttl},
                                              &saves_,
                                              options.presentation,
                                              options.access == MountAccess::kReadOnly})),
      filesystem_(store.root(), store.log(), mistakes_, scheduler_, kernel_, waiting_room_, lock_wait_log_,
                  budget_, options.zero_open ? Filesystem::Opens::kUnseen : Filesystem::Opens::kSeen) {
  kernel_.nodes.set_root(DirectoryNode::make_top({Identity::root(), Identity::root(), volume_}));
}

MountedStore::~MountedStore() {
  stop();
  kernel_.handles.clear();
  last_versions_.forget();
  kernel_.nodes.clear();
}

std::vector<ControlFile> MountedStore::control_files() {
  using Listed = ControlFile::Listed;
  const StatsSources stats{requests_, metadata_, options_.cache, view_cache_, kernel_, store_.watcher()};
  return {{"errors", Listed::kYes,
           [this](const Caller& caller) {
             saves_.authors().reverts.check_all();
             return errors_text(caller, {&store_.workspace().findings(), &mistakes_, &saves_.authors().notes},
                                saves_.refusals());
           },
           ControlFile::Kind::kLog},
          {"metrics", Listed::kYes,
           [this, stats](const Caller&) {
             return metrics_text({stats, store_.workspace(), saves_.refusals(), lock_wait_log_});
           }},
          {"stats", Listed::kYes, [stats](const Caller&) { return stats_json(stats); }},
          // These are for our own commands.
          {"daemon", Listed::kNo, [](const Caller&) { return DaemonFacts::of_this_process().text(); }},
          {"root", Listed::kNo, [this](const Caller&) { return store_.path() + '\n'; }},
          {"status", Listed::kNo, [this](const Caller& caller) {
             return status_json(
                 caller, {store_, saves_.scratch(), saves_.refusals(), lock_wait_log_, options_.access});
           }}};
}

std::vector<ControlNode> MountedStore::command_nodes(DirectoryNode& top) {
  const auto maker = [this, directory = top.shared()](TaskNode::Access access) {
    return [this, directory, access](Identity identity) -> std::shared_ptr<Node> {
      return std::make_shared<TaskNode>(
          TaskServices{directory, waiting_room_, last_versions_, view_services_}, offer_, identity, access);
    };
  };
  std::vector<ControlNode> nodes = {{kReadingTasksName, maker(TaskNode::Access::kReading)},
                                    {kChangingTasksName, maker(TaskNode::Access::kChanging)}};
  if (!top.is_root()) return nodes;
  nodes.push_back(
      {"loaded", [this](Identity identity) { return std::make_shared<LoadedFile>(*volume_, identity); }});
  return nodes;
}

ReservedNames MountedStore::reserved_names() {
  const auto own_directory = [this](auto make) {
    return [this, make](DirectoryNode& parent, const Caller&, std::string_view name) {
      return lasting_entry(kernel_.nodes, parent.children().find_or_make(name, [&] {
        return make(parent, parent.identity().child(name));
      }));
    };
  };
  const auto control = [this](DirectoryNode& top, Identity identity) {
    return std::make_shared<ControlDirectory>(store_.os(), kernel_, identity, control_files(),
                                              command_nodes(top), &saves_.refusals());
  };
  // It tells nothing of the rest of the store, since a bind mount may be all that its user was given.
  const auto inner_control = [this](DirectoryNode& parent, const Caller&,
                                    std::string_view name) -> std::optional<Entry> {
    if (parent.volume().saves == nullptr) return std::nullopt;
    return uncached_entry(kernel_.nodes, parent.children().find_or_make(name, [&] {
      return std::make_shared<ControlDirectory>(store_.os(), kernel_, parent.identity().child(name),
                                                std::vector<ControlFile>(), command_nodes(parent), nullptr);
    }));
  };
  const auto snapshots = [this](DirectoryNode& /*top*/, Identity identity) {
    return std::make_shared<SnapshotsDirectory>(*volume_, mistakes_, identity);
  };
  const auto view = [this](DirectoryNode& directory, const Caller& caller,
                           std::string_view name) -> std::optional<Entry> {
    const auto site = directory.watched().site();
    if (!site || !site->state_number()) return std::nullopt;
    return lookup_step(View(view_services_, directory.shared()), directory.children(), caller, name);
  };
  const auto past_directory = [this](auto make) {
    return [this, make](DirectoryNode& parent, const Caller&, std::string_view name) -> std::optional<Entry> {
      if (parent.volume().saves == nullptr || !parent.watched().site()) return std::nullopt;
      return lasting_entry(kernel_.nodes, parent.children().find_or_make(name, [&] {
        return make(parent, parent.identity().child(name));
      }));
    };
  };
  const auto versions = [this](DirectoryNode& parent, Identity identity) {
    return std::make_shared<VersionsDirectory>(parent.shared(), parent.identity(), identity, last_versions_);
  };
  const auto deleted = [](DirectoryNode& parent, Identity identity) {
    return std::make_shared<DeletedDirectory>(parent.shared(), parent.identity(), identity);
  };

  using enum ReservedName::Scope;
  ReservedNames names = {{".storhfs", kRoot, own_directory(control)},
                         {kManifestName, kTopOfSnapshot, lookup_manifest},
                         {".storhfs", kEverywhere, inner_control},
                         {".snapshots", kRoot, own_directory(snapshots)},
                         {kVersionsName, kEverywhere, past_directory(versions)},
                         {kDeletedName, kEverywhere, past_directory(deleted)},
                         {".storh"}};
  for (const Step& step : step_table()) names.push_back({step.name, kEverywhere, view});
  return names;
}

void MountedStore::start() {
  store_.watcher().start();
  scheduler_.start();
  write_scheduler_.start();
  if (options_.zero_open) read_ahead_.start();
}

void MountedStore::stop() {
  waiting_room_.close();
  store_.watcher().stop();
  scheduler_.stop();
  write_scheduler_.stop();
  read_ahead_.stop();
  kernel_.prefetcher.stop();
  kernel_.invalidations.stop();
}

void MountedStore::finish() {
  stop();
  lock_retries_.clear();
  kernel_.handles.clear();
  saves_.sync(Caller(), "");
}

void MountedStore::run(FunctionRef<void()> serve) {
  try {
    serve();
  } catch (...) {
    try {
      finish();
    } catch (const std::exception& error) {
      store_.log().write(LogLevel::kError, error.what());  // The first failure is the one to throw.
    }
    throw;
  }
  finish();
}

}  // namespace storhfs
