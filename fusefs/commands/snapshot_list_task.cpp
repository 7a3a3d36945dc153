#include "fusefs/commands/snapshot_list_task.h"

#include <fmt/format.h>

#include "engine/format/outline.h"
#include "engine/os/access.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/commands/change_text.h"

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
  SnapshotListTask(Store& live, const TaskRequest& request)
      : live_(live), names_(live.workspace().snapshots().names()), as_json_(request.has("json")) {}

  Progress step(const Caller& caller, TaskOutput& output) override {
    if (next_ == names_.size()) {
      report(output);
      return Progress::kDone;
    }
    const std::string& name = names_[next_];
    try {
      Store snapshot(live_, Snapshots::path_of(name));
      rows_.emplace(Snapshots::time_of(snapshot.root()),
                    Row{name, records_in(caller, snapshot), bytes_held_by(caller, snapshot.root())});
    } catch (const Error& error) {
      if (error.code() == EINTR) throw;
      if (live_.workspace().snapshots().has(name)) {
        output.complain(fmt::format("{}: {}", name, error.what()));
        output.fail();
      }
    }
    output.progress(++next_, names_.size());
    return Progress::kGoesOn;
  }

 private:
  struct Row {
    std::string name;
    std::uint64_t records;
    std::uint64_t bytes;
  };

  void report(TaskOutput& output) const {
    TaskJson all = TaskJson::array();
    for (const auto& [time, row] : rows_) {
      all.push_back({{"name", row.name},
                     {"time", time_text(time)},
                     {"records", row.records},
                     {"bytes_held", row.bytes}});
      if (!as_json_)
        output.line(fmt::format("{}  {:>16}  {:>9.1f} MB held  {}", time_text(time),
                                counted(row.records, "record"), static_cast<double>(row.bytes) / 1e6,
                                row.name));
    }
    if (as_json_) output.write(json_text(all) + '\n');
  }

  Store& live_;
  std::vector<std::string> names_;
  bool as_json_;
  std::size_t next_ = 0;
  std::multimap<WallTime, Row> rows_;
};

}  // namespace

std::unique_ptr<Task> make_snapshot_list_task(const Caller& caller, const TaskServices& services,
                                              const TaskRequest& request) {
  Store& live = services.volume().store;
  require_access(caller, live.root(), "", R_OK | X_OK);
  return std::make_unique<SnapshotListTask>(live, request);
}

}  // namespace storhfs
