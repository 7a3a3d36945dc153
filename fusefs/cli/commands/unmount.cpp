#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/mount.h>
#include <thread>
#include "engine/util/unique_fd.h"
#include "fusefs/cli/child_process.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/report.h"

namespace storhfs {
namespace {

/// Only root may unmount by itself.
bool unmount_with_helper(const std::string& mount_point, bool lazy) {
  return ChildProcess{{"fusermount3", lazy ? "-uqz" : "-uq", mount_point}}.run(Caller()) == 0;
}

/// So that what was pending is in the store when the command returns. False if some of it was refused.
bool settle(const std::string& mount_point) {
  const UniqueFd top(::open(mount_point.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!top || ::fsync(top.get()) == 0) return true;
  complain(fmt::format("a change did not reach the store ({}); after the next mount, see .storhfs/errors",
                       errno_text(errno)));
  return false;
}

/// The daemon holds the store's filesystem until it ends. It does so once the kernel has let go of the
/// mount's last use, which a bind mount or a container's copy of the mount can put off.
class DaemonEnd {
 public:
  /// While it is mounted. A watch does not keep the mount busy.
  explicit DaemonEnd(const std::string& mount_point)
      : daemon_(DaemonFacts::of(mount_point)), release_(::inotify_init1(IN_CLOEXEC)) {
    if (::inotify_add_watch(release_.get(), mount_point.c_str(), IN_UNMOUNT) < 0) release_.reset();
  }

  /// False if the daemon goes on.
  [[nodiscard]] bool wait() const {
    constexpr int kLookMs = 5;
    constexpr int kLooksBeforeRelease = 600;
    pollfd release{release_.get(), POLLIN, 0};
    for (int looks = 0; daemon_ && !has_exited(daemon_->process); ++looks) {
      if (looks >= kLooksBeforeRelease && ::poll(&release, 1, 0) == 0) return false;
      std::this_thread::sleep_for(std::chrono::milliseconds(kLookMs));
    }
    return true;
  }

 private:
  std::optional<DaemonFacts> daemon_;
  UniqueFd release_;
};

}  // namespace

int run_unmount(const Arguments& arguments) {
  const std::string& given = arguments.operands()[0];
  if (const auto found = find_mount(given); arguments.has("if-dead") && (!found || !is_dead(*found)))
    return 0;
  const std::string mount_point = require_any_mount(given);
  const bool dead = is_dead(mount_point);
  const bool settled = dead || settle(mount_point);
  const bool lazy = dead || arguments.has("lazy");
  const auto end = lazy ? std::nullopt : std::optional<DaemonEnd>(mount_point);
  const int error =
      ::umount2(mount_point.c_str(), UMOUNT_NOFOLLOW | (lazy ? MNT_DETACH : 0)) == 0 ? 0 : errno;
  if (error == 0 || (error == EPERM && unmount_with_helper(mount_point, lazy))) {
    if (end && !end->wait())
      complain(
          fmt::format("{} is unmounted, but its daemon goes on serving a bind mount or a container", given));
    return settled ? 0 : kExitFailure;
  }
  const std::vector<std::string> users = users_of(mount_point);
  if (users.empty() && error != EBUSY)
    throw Error(
        error,
        fmt::format("cannot unmount {}: it is another user's mount, or another user has it open; try as root",
                    given));
  complain(fmt::format("{} is busy; close what keeps it open, or add --lazy", given));
  for (const std::string& user : users) complain(user);
  return kExitFailure;
}

}  // namespace storhfs
