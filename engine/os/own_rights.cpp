#include "engine/os/own_rights.h"

#include <linux/posix_acl.h>
#include <algorithm>
#include <set>

#include "engine/os/access.h"

namespace storhfs {

namespace {

/// No file belongs to it, and no ACL names it.
constexpr std::uint32_t kUnnamedId = UINT32_MAX;

}  // namespace

bool shuts_out_more(const Ownership& file, const Ownership& usual, unsigned rights) {
  if (file == usual) return false;
  // One user and one group of each kind that the two can tell apart.
  std::set<uid_t> users{kUnnamedId};
  std::set<gid_t> groups{kUnnamedId, file.gid, usual.gid};
  for (const Acl* acl : {&file.acl, &usual.acl}) {
    for (const Acl::Entry& entry : acl->entries) {
      if (entry.tag == ACL_USER && entry.id != file.uid && entry.id != usual.uid) users.insert(entry.id);
      if (entry.tag == ACL_GROUP) groups.insert(entry.id);
    }
  }
  return std::ranges::any_of(users, [&](uid_t user) {
    return std::ranges::any_of(groups, [&](gid_t group) {
      const Caller someone(user, group, 0);
      return has_access(someone, usual, rights) && !has_access(someone, file, rights);
    });
  });
}

Ownership usual_record_ownership(const Directory& root, const std::string& path) {
  const Directory collection = root.open_directory(path);
  Ownership usual = Ownership::of(collection).for_file();
  if (Acl inherited = collection.acl(AclKind::kDefault); inherited.is_extended())
    usual.acl = std::move(inherited);
  return usual;
}

AttributeChange rights_taken_along(const Ownership& own, const Ownership& from, const Ownership& to) {
  if (!shuts_out_more(own, from)) return {};
  // The new collection's application must be able to read it, as its owner or as a member of its group. Root
  // needs to be neither.
  const bool is_for_usual_group =
      own.gid == from.gid && has_access(Caller(kUnnamedId, own.gid, 0), own, R_OK);
  const mode_t writable = to.mode & (S_IWGRP | S_IWOTH);
  return change_to({to.uid == 0 ? own.uid : to.uid, is_for_usual_group ? to.gid : own.gid,
                    S_IRUSR | (own.mode & (S_IWUSR | S_IRGRP | S_IROTH | writable)), own.acl});
}

AttributeChange change_to(const Ownership& owner) {
  return {.mode = owner.mode, .uid = owner.uid, .gid = owner.gid, .acl = owner.acl};
}

Ownership changed_by(Ownership owner, const AttributeChange& change) {
  return {change.uid.value_or(owner.uid), change.gid.value_or(owner.gid), change.mode.value_or(owner.mode),
          change.acl.value_or(std::move(owner.acl))};
}

}  // namespace storhfs
