#include "engine/os/ownership.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "engine/os/accounts.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

bool try_chown(const File& file, const AttributeChange& change) {
  return unless_it_fails_with({EPERM}, [&] {
    file.apply(change);
    return true;
  });
}

/// A user with no account here, as from a container, is taken to be in the group of their own files.
bool is_member(uid_t user, gid_t group) {
  const Groups groups = groups_of_account(user);
  return !groups || std::ranges::count(*groups, group) > 0;
}

}  // namespace

Ownership Ownership::of(const File& file) {
  Ownership owner = of(file.stat());
  owner.acl = file.acl();
  return owner;
}

void Ownership::give_to(const File& file, unsigned needed) const {
  const FileStat stat = file.stat();
  if ((stat.uid != uid || stat.gid != gid) && !try_chown(file, {.uid = uid, .gid = gid})) {
    const bool group_kept = stat.gid == gid || try_chown(file, {.gid = gid});
    const mode_t owner_needs = mode >> 6U & needed;
    const mode_t owner_gets = group_kept && is_member(uid, gid) ? mode >> 3U : mode;
    const bool group_matters = (mode >> 3U & S_IRWXO) != (mode & S_IRWXO);
    if ((stat.uid != uid && uid != 0 && (owner_gets & owner_needs) != owner_needs) ||
        (!group_kept && group_matters)) {
      throw Error(
          EACCES,
          fmt::format("storhfs may not give files in {} to {}:{}, and mode {:o} would then lock them out; "
                      "run it as that user or as root",
                      shown_path(parent_path(file.path())), uid, gid, mode));
    }
  }
  // Without the ACL, the mode would give the group the rights of the mask.
  if (!acl.empty() && file.acl().empty()) {
    file.apply({.mode = mode, .acl = acl.with_mode(mode)});
  } else if (stat.permissions() != mode) {
    file.apply({.mode = mode});
  }
}

}  // namespace storhfs
