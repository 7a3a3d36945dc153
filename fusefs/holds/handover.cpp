#include "fusefs/holds/handover.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <unistd.h>
#include <algorithm>
#include <filesystem>
#include <ranges>
#include <thread>

#include "engine/util/text.h"
#include "fusefs/holds/holdings_codec.h"
#include "fusefs/holds/limits.h"

namespace storhfs {
namespace {

/// Of a file that is complete. Before that, its name ends with its daemon's pid and start.
constexpr std::string_view kHandedOver = ".held";

bool is_of_living_daemon(std::string_view name) {
  const auto parts = split(name, '-');
  const auto pid = parse_number<pid_t>(parts[parts.size() - 2]);
  const auto started = parse_count(parts.back());
  return pid && started && !has_exited({*pid, *started});
}

bool is_our_file(const FileStat& stat) { return stat.uid == ::geteuid() && stat.is_regular(); }

}  // namespace

Handover::Handover(Os& os, Log& log, const std::string& root, const std::string& mount_point,
                   Holdings& holdings, std::string place)
    : log_(log), holdings_(holdings), place_(std::move(place)) {
  try {
    std::error_code unknown;
    const std::string pids = std::filesystem::read_symlink("/proc/self/ns/pid", unknown);
    const ProcessId self = process_of(::getpid()).id;
    own_prefix_ = fmt::format("storhfs-{}-{:x}-", ::geteuid(), strong_hash(pids));
    mount_prefix_ = fmt::format("{}{:x}-", own_prefix_, strong_hash(root, strong_hash(mount_point)));
    name_ = fmt::format("{}{}-{}", mount_prefix_, self.pid, self.started);

    Directory directory = Directory::open_root(os, place_);
    const auto is_done = [&] {
      return std::ranges::all_of(directory.names(""),
                                 [&](const std::string& name) { return take_over(directory, name); });
    };
    for (const Instant limit = os.now() + hold_limits::kHandoverPatience; !is_done() && os.now() < limit;)
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    tidy_other_mounts(directory);
    directory.make_file(name_, S_IFREG | S_IRUSR | S_IWUSR);
    directory_ = std::move(directory);
  } catch (const Error& error) {
    log_.warn(fmt::format("open editors must reload after a remount, because {} cannot be used: {}", place_,
                          error.what()));
  }
}

bool Handover::take_over(const Directory& directory, const std::string& name) {
  if (!name.starts_with(mount_prefix_)) return true;
  const auto stat = directory.stat_of(name);
  if (!stat) return false;  // It may have just been renamed.
  if (!is_our_file(*stat)) return true;
  if (!name.ends_with(kHandedOver)) {
    if (is_of_living_daemon(name) || !directory.stat_of(name)) return false;
  } else if (const auto file = directory.find_file(name)) {
    try {
      HoldingsCodec::decode(file->read_start(stat->size), holdings_);
    } catch (const Error& error) {
      log_.warn(fmt::format("open editors must reload, because {}/{} cannot be read: {}", place_, name,
                            error.what()));
    }
  }
  directory.remove_file(name);
  return true;
}

/// Removes the files that nobody needs, and the oldest of those that do not fit.
void Handover::tidy_other_mounts(const Directory& directory) const {
  std::multimap<WallTime, std::pair<std::string, std::uint64_t>, std::greater<>> held;
  for (const std::string& name : directory.names("")) {
    const bool is_other = name.starts_with(own_prefix_) && !name.starts_with(mount_prefix_);
    const auto stat = is_other ? directory.stat_of(name) : std::nullopt;
    if (!stat || !is_our_file(*stat)) continue;
    if (name.ends_with(kHandedOver)) {
      held.emplace(stat->mtime, std::pair(name, stat->size));
    } else if (!is_of_living_daemon(name)) {
      directory.remove_file(name);
    }
  }
  if (held.empty()) return;
  const std::set<pid_t> sessions = living_sessions();
  std::size_t files = 0;
  std::uint64_t bytes = 0;
  for (const auto& [name, size] : held | std::views::values) {
    const auto file = files < hold_limits::kMostHandovers && bytes + size <= hold_limits::kMostHandoverBytes
                          ? directory.find_file(name)
                          : std::nullopt;
    if (file && HoldingsCodec::is_needed(
                    file->read_start(std::min<std::uint64_t>(size, HoldingsCodec::kHeadSize)), sessions)) {
      ++files;
      bytes += size;
    } else {
      directory.remove_file(name);
    }
  }
}

Handover::~Handover() {
  if (!directory_) return;
  try {
    if (const std::string bytes = HoldingsCodec::encode(holdings_); !bytes.empty()) {
      const File file = directory_->open_file(name_, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
      if (file.stat().uid != ::geteuid()) throw Error(EEXIST, "another user has taken the name " + name_);
      file.write_at(0, bytes);
      directory_->rename(name_, *directory_, name_ + std::string(kHandedOver));
    }
  } catch (const std::exception& error) {
    log_.warn(fmt::format("open editors must reload after the next mount: {}", error.what()));
  }
  directory_->try_remove_tree(name_);
}

}  // namespace storhfs
