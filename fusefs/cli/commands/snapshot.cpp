#include <fmt/chrono.h>
#include <fmt/format.h>

#include <sys/stat.h>
#include <unistd.h>
#include <algorithm>
#include <thread>

#include "engine/os/directory.h"
#include "engine/util/text.h"
#include "fusefs/cli/change_text.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/task_relay.h"

namespace storhfs {
namespace {

bool is_named_by_time(std::string_view name) {
  constexpr std::string_view kShape = "00000000T000000Z";
  return std::ranges::equal(name, kShape, [](char letter, char shape) {
    return shape == '0' ? letter >= '0' && letter <= '9' : letter == shape;
  });
}

/// False if the name is taken.
bool take_snapshot(const Directory& snapshots, const std::string& name) {
  try {
    return snapshots.make_directory(name, ACCESSPERMS);
  } catch (const Error& error) {
    throw Error(error.code(),
                fmt::format("cannot take the snapshot {}: {}; .storhfs/errors in the mount may say more",
                            name, errno_text(error.code())));
  }
}

std::string take_snapshot_named_by_time(const Directory& snapshots) {
  while (true) {
    const auto second = std::chrono::floor<std::chrono::seconds>(snapshots.os().wall_time());
    std::string name = fmt::format("{:%Y%m%dT%H%M%S}Z", fmt::gmtime(second.time_since_epoch().count()));
    if (take_snapshot(snapshots, name)) return name;
    std::this_thread::sleep_until(second + std::chrono::seconds(1));
  }
}

int list_snapshots(const Arguments& arguments, const std::string& mount_point) {
  std::vector<SnapshotsRequest::Answer> rows;
  const int status = relay_task(mount_point, SnapshotsRequest(), [&](SnapshotsRequest::Answer row, Printer&) {
    rows.push_back(std::move(row));
  });
  if (status != 0 && rows.empty()) return status;
  std::ranges::sort(rows, {}, [](const auto& row) { return std::tie(row.time, row.name); });
  Report all = Report::array();
  for (const auto& [name, time, records, bytes] : rows) {
    all.push_back({{"name", name}, {"time", time_text(time)}, {"records", records}, {"bytes_held", bytes}});
    Reporter(arguments).line(fmt::format("{}  {:>16}  {:>9.1f} MB held  {}", time_text(time),
                                         counted(records, "record"), static_cast<double>(bytes) / 1e6, name));
  }
  if (arguments.has("json")) fmt::print("{}\n", json_text(all));
  return status;
}

}  // namespace

int run_snapshot(const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.operands();
  const auto positive = [](std::string_view text) {
    return parse_count(text) > 0U ? parse_count(text) : std::nullopt;
  };
  const auto keep = arguments.parsed("keep", positive, "a number from 1 up");
  std::string name = operands.size() > 1 ? operands[1] : "";
  if (arguments.has("list") && (keep || operands.size() > 1))
    throw UsageError("--list takes no NAME and no --keep");
  if (operands.size() > 1 && (name.empty() || name.starts_with('.') || name.find('/') != std::string::npos))
    throw UsageError("a snapshot's name cannot be empty, start with a dot or have a slash");
  const std::string mount_point = require_mount(operands[0]);
  if (arguments.has("list")) return list_snapshots(arguments, mount_point);

  Os os;
  const Directory snapshots = Directory::open_root(os, mount_point + "/.snapshots");
  if (name.empty()) {
    name = take_snapshot_named_by_time(snapshots);
  } else if (!take_snapshot(snapshots, name)) {
    throw Error(EEXIST, "there is a snapshot named " + name);
  }
  const Reporter reporter(arguments);
  reporter.line(name);

  std::vector<std::string> old = keep ? snapshots.names("") : std::vector<std::string>();
  // Never the new one, even if the clock was set back.
  std::erase_if(old, [&](const std::string& other) { return !is_named_by_time(other) || other == name; });
  old.resize(old.size() -
             std::min<std::size_t>(old.size(), keep.value_or(1) - (is_named_by_time(name) ? 1 : 0)));
  for (const std::string& other : old) snapshots.remove_directory(other);
  reporter.finish({{"name", name}, {"dropped", old}});
  return 0;
}

}  // namespace storhfs
