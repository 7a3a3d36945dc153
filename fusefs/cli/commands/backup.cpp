#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "engine/backup/store_id.h"
#include "engine/util/hash.h"
#include "engine/util/path.h"
#include "fusefs/cli/backup/backup_lock.h"
#include "fusefs/cli/backup/rsync_backup.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/signalled_user.h"
#include "fusefs/control/snapshots_directory.h"

namespace storhfs {
namespace {

/// An empty directory, or a dead mount, must never be what a backup is made to look like.
std::string mount_to_back_up(const std::string& given) {
  if (!find_mount(given))
    throw Error(EINVAL, given + " is not where a storhfs is mounted; nothing was copied");
  std::string mount_point = require_mount(given);
  if (is_dead(mount_point))
    throw Error(
        ENOTCONN,
        fmt::format("the mount at {} does not answer; clear it with storhfs unmount and mount it again",
                    given));
  return mount_point;
}

/// By identity too, so that a bind mount cannot hide it.
bool is_within(std::filesystem::path inner, const std::filesystem::path& outer) {
  for (std::error_code missing; inner != outer && !std::filesystem::equivalent(inner, outer, missing);) {
    if (!inner.has_relative_path()) return false;
    inner = inner.parent_path();
  }
  return true;
}

/// As rsync is to get it, and the same however the user has spelt it.
std::string place_of(const std::string& destination) {
  if (is_remote(destination)) return destination;
  std::string path = std::filesystem::weakly_canonical(std::filesystem::absolute(destination));
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

/// The snapshot that `--incremental` keeps. Its name is incremental-NAME@TIME-SETTINGS, with the time of the
/// last full pass. It gets such a name only once the destination is a copy of it.
class IncrementalBase {
 public:
  IncrementalBase(const std::string& mount_point, std::span<const std::string> snapshots,
                  const std::string& name, std::string_view settings, WallTime now)
      : snapshots_(join_path(mount_point, ".snapshots")),
        prefix_(fmt::format("incremental-{}@", name)),
        ending_('-' + xxh128_hex(settings).substr(0, kSettingsDigits)),
        now_(now) {
    for (const std::string& snapshot : snapshots) {
      if (!snapshot.starts_with(prefix_)) continue;
      if (name_) std::filesystem::remove(snapshots_ / *name_);
      name_ = snapshot;
    }
  }

  [[nodiscard]] const std::optional<std::string>& name() const { return name_; }
  /// Whether it was copied with these settings, and the last full pass was in this week.
  [[nodiscard]] bool is_current() const {
    using namespace std::chrono_literals;
    // With an hour to spare, so that a nightly backup makes it on the same day each week.
    return name_ && name_->ends_with(ending_) && *name_ > named_for(now_ - std::chrono::weeks(1) + 1h) &&
           *name_ <= named_for(now_);
  }
  [[nodiscard]] const std::string& next_name() const { return next_name_; }
  void advance(bool was_full_pass) const {
    std::filesystem::rename(snapshots_ / next_name_,
                            snapshots_ / (was_full_pass ? named_for(now_) : name_.value_or("")));
  }

 private:
  static constexpr std::size_t kSettingsDigits = 12;

  [[nodiscard]] std::string named_for(WallTime time) const {
    return fmt::format("{}{:%Y%m%dT%H%M%S}Z{}", prefix_, fmt::gmtime(to_timespec(time).tv_sec), ending_);
  }

  std::filesystem::path snapshots_;
  std::string prefix_;
  std::string ending_;
  WallTime now_;
  std::optional<std::string> name_;
  std::string next_name_ = prefix_ + "unfinished-" + random_token();
};

bool is_name_for_incremental(const std::string& name) {
  constexpr std::size_t kLongest = 100;
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
  };
  return !name.empty() && name.size() <= kLongest && is_plain(name.front()) &&
         std::ranges::all_of(name,
                             [&](char letter) { return is_plain(letter) || letter == '.' || letter == '-'; });
}

void back_up_incrementally(const Caller& user, const std::string& mount_point, const IncrementalBase& base,
                           RsyncBackup& backup) {
  const bool is_as_left = base.is_current() && backup.is_as_left(join_path(
                                                   mount_point, path_for_copying(base.name().value_or(""))));
  const SnapshotContents snapshot = SnapshotContents::take(user, mount_point,
                                                           {{.effect = Effect::kChanges},
                                                            base.next_name(),
                                                            base.name(),
                                                            BackupRequest::Keeps::kInventory,
                                                            is_as_left ? backup.plain_run() : ""});
  const bool is_short = is_as_left && backup.can_follow(snapshot);
  backup.run(snapshot, is_short ? RsyncBackup::Pass::kChanges : RsyncBackup::Pass::kByChecksum);
  base.advance(!is_short);
  snapshot.require_whole();
}

void back_up_with_rsync(const Caller& user, const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.operands();
  const auto name = arguments.last("incremental");
  if (operands.size() < 2 || operands[1].empty())
    throw UsageError("give a DEST, or --exec; see storhfs backup --help");
  if (name && !is_name_for_incremental(*name))
    throw UsageError("NAME is up to 100 letters, digits, dots and dashes");
  const RsyncOptions options = RsyncOptions::parse(std::span(operands).subspan(2));
  const std::string mount_point = mount_to_back_up(operands[0]);
  const std::string place = place_of(operands[1]);
  if (!options.dropped.empty())
    complain(fmt::format("warning: rsync runs without {}, which could spoil the backup",
                         fmt::join(options.dropped, " ")));

  const std::string temporary_name = TemporarySnapshot::name_for(place);
  const BackupLock lock = BackupLock::take(user, mount_point, temporary_name, "backup to " + operands[1]);
  for (const std::string& kept : {mount_point, lock.root()}) {
    if (!is_remote(place) && (is_within(place, kept) || is_within(kept, place)))
      throw UsageError("DEST must be apart from the mount and the store, and it overlaps " + kept);
  }
  Os os;
  Rsync rsync(user, os);
  rsync.share_lock(lock.descriptor());
  const auto destination =
      is_remote(place)
          ? remote_destination(os, rsync, options, place)
          : local_destination(os, rsync, place, std::ranges::count(options.copying, "--mkpath") > 0);
  RsyncBackup backup(
      rsync, options, *destination, place, lock.store_id(),
      arguments.has("replace") ? RsyncBackup::Stranger::kReplace : RsyncBackup::Stranger::kRefuse);
  if (name && !options.is_dry_run) {
    const BackupLock base_lock =
        BackupLock::take(user, mount_point, "incremental-" + *name, "incremental-" + *name + " backup");
    rsync.share_lock(base_lock.descriptor());
    const std::string settings =
        fmt::format("{}\n{}\n{}", place, fmt::join(options.copying, "\n"), fmt::join(options.deleting, "\n"));
    const TemporarySnapshot sweep(mount_point, temporary_name);
    back_up_incrementally(user, mount_point,
                          IncrementalBase(mount_point, sweep.others(), *name, settings, os.wall_time()),
                          backup);
    return;
  }
  const TemporarySnapshot temporary(mount_point, temporary_name);
  BackupRequest request{{.effect = Effect::kChanges}, temporary.name()};
  request.copied_at = backup.copied_at();
  const SnapshotContents snapshot = SnapshotContents::take(user, mount_point, request);
  backup.run(snapshot, RsyncBackup::Pass::kByTimes);
  temporary.drop();
  snapshot.require_whole();
}

int back_up_with_command(const Caller& user, const Arguments& arguments, const std::string& command) {
  if (command.empty() || arguments.operands().size() > 1 || arguments.has("incremental") ||
      arguments.has("replace"))
    throw UsageError("--exec takes a COMMAND and a MOUNT, and nothing else");
  const std::string mount_point = mount_to_back_up(arguments.operands()[0]);
  // The command does not get the lock, since a server that it starts would keep it.
  const BackupLock lock = BackupLock::take(user, mount_point, "--exec", "--exec backup");
  const TemporarySnapshot temporary(mount_point, std::string(kExecSnapshot));
  const SnapshotContents snapshot = SnapshotContents::take(
      user, mount_point,
      {{.effect = Effect::kChanges}, temporary.name(), std::nullopt, BackupRequest::Keeps::kManifest});
  const int status = ChildProcess{{"bash", "-o", "pipefail", "-c", command}, snapshot.path}.run(user);
  temporary.drop();
  if (status == 0 || !snapshot.manifest.is_finished) snapshot.require_whole();
  return status;
}

}  // namespace

int run_backup(const Arguments& arguments) {
  try {
    const Caller self;
    const SignalledUser user(self, true);
    if (const auto command = arguments.last("exec")) return back_up_with_command(user, arguments, *command);
    back_up_with_rsync(user, arguments);
    return 0;
  } catch (const ProgramFailed& failure) {
    complain(failure.what());
    return failure.status();
  }
}

}  // namespace storhfs
