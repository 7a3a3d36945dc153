#include "engine/bulk/restore/restored_rights.h"

#include "engine/durable/kept_rights.h"
#include "engine/os/access.h"
#include "engine/os/accounts.h"

namespace storhfs {
namespace {

constexpr mode_t kListingByOthers = S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH;

bool may_keep_group(const Caller& caller, gid_t group) {
  return may_give_group(group) &&
         (caller.uid() == ::geteuid() || has_access(caller, {0, group, S_IRGRP}, R_OK));
}

}  // namespace

Ownership in_group(const Caller& caller, Ownership copied, gid_t usual) {
  if (copied.gid == usual || (depends_on_group(copied) && may_keep_group(caller, copied.gid))) return copied;
  return {copied.uid, usual,
          depends_on_group(copied) ? copied.mode & ~mode_t{S_IRWXG | S_IRWXO} : copied.mode};
}

Ownership like_parent(const Caller& caller, const Ownership& parent, const Ownership& copied) {
  if (copied.uid == parent.uid && may_keep_group(caller, copied.gid)) return copied;
  const Ownership kept = in_group(caller, copied, parent.gid);
  return {parent.uid, kept.gid, parent.mode & (kept.mode | S_ISGID | S_ISVTX),
          depends_on_group(copied) ? kept.acl : parent.acl};
}

AttributeChange closing_of_directory(const Caller& caller, const Ownership& present, Ownership copied) {
  copied.uid = present.uid;
  copied.mode |= S_IRWXU;
  if ((present.mode & kListingByOthers) == 0 || narrowed(present, copied) == present) return {};
  const Ownership closed = in_group(caller, narrowed(present, copied), present.gid);
  const mode_t mode = present.mode & ((closed.mode & copied.mode) | S_ISGID | S_ISVTX);
  AttributeChange change{.mode = mode};
  if (closed.gid != present.gid) change.gid = closed.gid;
  if (closed.acl != present.acl) change.acl = closed.acl.empty() ? Acl() : closed.acl.with_mode(mode);
  return change;
}

AttributeChange closing_of_file(const Caller& caller, const Ownership& present, const Ownership& copied) {
  AttributeChange change = closing_of_directory(caller, as_directory(present), as_directory(copied));
  if (!change.mode) return change;
  const mode_t mode = *change.mode & DEFFILEMODE;
  change.mode = mode;
  if (change.acl && !change.acl->empty()) change.acl = copied.acl.with_mode(mode);
  return change;
}

}  // namespace storhfs
