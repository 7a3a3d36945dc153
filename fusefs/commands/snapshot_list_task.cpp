#include <fmt/format.h>

#include "engine/format/catalog.h"
#include "engine/os/access.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/commands/services.h"

namespace storhfs {
namespace {

/// What dropping the directory would free: all but the files that have another link.
std::uint64_t bytes_held_by(const Caller& caller, const Directory& directory) {
  constexpr std::uint64_t kBlock = 512;
  caller.stop_if_interrupted();
  std::uint64_t bytes = directory.stat().blocks * kBlock;
  directory.list("", [&](std::string_view name, EntryType type) {
    if (type == EntryType::kDirectory) {
      bytes += bytes_held_by(caller, directory.open_directory(std::string(name)));
    } else if (const auto stat = directory.stat_of_checked_path(std::string(name));
               stat && stat->links == 1) {
      bytes += stat->blocks * kBlock;
    }
  });
  return bytes;
}

std::uint64_t records_in(const Caller& caller, Store& snapshot) {
  std::uint64_t records = 0;
  for (const auto& [path, site] : outline_of(snapshot.root())) {
    if (!site || !site->state_number()) continue;
    try {
      snapshot.source().require_access(caller, site->collection, R_OK | X_OK);
      const auto collection = snapshot.open_unwatched(*site);
      collection->require_listing(caller);
      records += collection->ids().size();
    } catch (const Error& error) {
      if (error.code() != EACCES) throw;
    }
  }
  return records;
}

class SnapshotListTask final : public Task {
 public:
  SnapshotListTask(Store& live, TaskOutput& output)
      : Task(output), live_(live), names_(live.workspace().snapshots().names()) {}

  Progress step(const Caller& caller) override {
    if (next_ == names_.size()) return Progress::kDone;
    const std::string& name = names_[next_];
    try {
      Store snapshot(live_, Snapshots::path_of(name));
      output().answer<SnapshotsRequest>({name, Snapshots::time_of(snapshot.root()),
                                         records_in(caller, snapshot),
                                         bytes_held_by(caller, snapshot.root())});
    } catch (const Error& error) {
      if (error.code() == EINTR) throw;
      if (live_.workspace().snapshots().has(name)) {
        output().complain(fmt::format("{}: {}", name, error.what()));
        output().fail();
      }
    }
    output().progress(++next_, names_.size());
    return Progress::kGoesOn;
  }

 private:
  Store& live_;
  std::vector<std::string> names_;
  std::size_t next_ = 0;
};

}  // namespace

TaskPtr start_task(const TaskContext& context, const SnapshotsRequest& /*request*/) {
  Store& live = context.services.store();
  require_access(context.caller, live.root(), "", R_OK | X_OK);
  return std::make_unique<SnapshotListTask>(live, context.output);
}

}  // namespace storhfs
