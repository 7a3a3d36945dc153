#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <array>
#include "engine/util/unique_fd.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/usage_error.h"

namespace storhfs {
namespace {

/// Only root may unmount by itself.
bool unmount_with_helper(std::string mount_point, bool lazy) {
  std::string program = "fusermount3";
  std::string flags = lazy ? "-uqz" : "-uq";
  const std::array<char*, 4> words = {program.data(), flags.data(), mount_point.data(), nullptr};
  pid_t helper = -1;
  if (const int error = ::posix_spawnp(&helper, program.c_str(), nullptr, nullptr, words.data(), environ))
    throw Error::from_os(error, "run", program);
  int status = 0;
  return ::waitpid(helper, &status, 0) == helper && status == 0;
}

/// So that what was pending is in the store when the command returns. False if some of it was refused.
bool settle(const std::string& mount_point) {
  const UniqueFd top(::open(mount_point.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!top || ::fsync(top.get()) == 0) return true;
  complain(fmt::format("a change did not reach the store ({}); after the next mount, see .storhfs/errors",
                       errno_text(errno)));
  return false;
}

}  // namespace

int run_unmount(const Arguments& arguments) {
  const std::string& given = arguments.operands()[0];
  if (const auto found = find_mount(given); arguments.has("if-dead") && (!found || !is_dead(*found)))
    return 0;
  const std::string mount_point = require_mount(given);
  const bool dead = is_dead(mount_point);
  const bool settled = dead || settle(mount_point);
  const bool lazy = dead || arguments.has("lazy");
  const int error =
      ::umount2(mount_point.c_str(), UMOUNT_NOFOLLOW | (lazy ? MNT_DETACH : 0)) == 0 ? 0 : errno;
  if (error == 0 || (error == EPERM && unmount_with_helper(mount_point, lazy)))
    return settled ? 0 : kExitFailure;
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
