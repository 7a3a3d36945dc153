#include "fusefs/save/handover.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <filesystem>
#include <thread>

#include "engine/util/text.h"
#include "fusefs/save/holdings_codec.h"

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

}  // namespace

Handover::Handover(Os& os, Log& log, const std::string& root, const std::string& mount_point,
                   Holdings& holdings)
    : log_(log), holdings_(holdings) {
  // A daemon that was unmounted lazily may go on for hours.
  constexpr Duration kPatience = std::chrono::seconds(2);
  try {
    std::error_code unknown;
    const std::string pids = std::filesystem::read_symlink("/proc/self/ns/pid", unknown);
    const ProcessId self = process_of(::getpid()).id;
    own_prefix_ = fmt::format("storhfs-{}-{:x}-", ::geteuid(), strong_hash(pids));
    mount_prefix_ = fmt::format("{}{:x}-", own_prefix_, strong_hash(root, strong_hash(mount_point)));
    name_ = fmt::format("{}{}-{}", mount_prefix_, self.pid, self.started);

    Directory directory = Directory::open_root(os, "/dev/shm");
    const auto is_done = [&] {
      return std::ranges::all_of(directory.names(""),
                                 [&](const std::string& name) { return take_over(directory, name); });
    };
    for (const Instant limit = os.now() + kPatience; !is_done() && os.now() < limit;)
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    directory.make_file(name_, S_IFREG | S_IRUSR | S_IWUSR);
    directory_ = std::move(directory);
  } catch (const Error& error) {
    log_.warn(fmt::format("open editors must reload after a remount, because /dev/shm cannot be used: {}",
                          error.what()));
  }
}

bool Handover::take_over(const Directory& directory, const std::string& name) {
  if (!name.starts_with(own_prefix_)) return true;
  const bool is_of_this_mount = name.starts_with(mount_prefix_);
  const auto stat = directory.stat_of(name);
  if (!stat) return !is_of_this_mount;  // It may have just been renamed.
  if (stat->uid != ::geteuid() || !stat->is_regular()) return true;
  if (!name.ends_with(kHandedOver)) {
    if (is_of_living_daemon(name)) return !is_of_this_mount;
    if (is_of_this_mount && !directory.stat_of(name)) return false;
  } else if (const auto file = directory.find_file(name); file && !is_of_this_mount) {
    if (HoldingsCodec::is_needed(
            file->read_start(std::min<std::uint64_t>(stat->size, HoldingsCodec::kHeadSize))))
      return true;
  } else if (file) {
    try {
      HoldingsCodec::decode(file->read_start(stat->size), holdings_);
    } catch (const Error& error) {
      log_.warn(fmt::format("open editors must reload, because /dev/shm/{} cannot be read: {}", name,
                            error.what()));
    }
  }
  directory.remove_file(name);
  return true;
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
