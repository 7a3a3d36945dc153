#include "engine/os/access.h"

#include <endian.h>
#include <fmt/core.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>

#include <cerrno>
#include <cstring>
#include <vector>

#include "engine/util/error.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

struct AclEntry {
  unsigned tag;
  unsigned rights;
  std::uint32_t id;
};

/// The file's ACL, or the one that its mode stands for.
std::vector<AclEntry> acl_of(const File& file, const FileStat& stat) {
  const std::string raw = file.acl();
  if (raw.empty()) {
    const unsigned mode = stat.mode;
    return {{ACL_USER_OBJ, mode >> 6U, 0}, {ACL_GROUP_OBJ, mode >> 3U, 0}, {ACL_OTHER, mode, 0}};
  }
  std::vector<AclEntry> acl;
  posix_acl_xattr_entry entry{};
  for (auto at = sizeof(posix_acl_xattr_header); at + sizeof entry <= raw.size(); at += sizeof entry) {
    std::memcpy(&entry, &raw[at], sizeof entry);
    acl.push_back({le16toh(entry.e_tag), le16toh(entry.e_perm), le32toh(entry.e_id)});
  }
  return acl;
}

}  // namespace

bool needs_no_check(const Caller& caller) { return caller.uid() == 0 || caller.uid() == ::geteuid(); }

bool has_access(const Caller& caller, const File& file, unsigned rights) {
  if (caller.uid() == 0) return true;
  const FileStat stat = file.stat();
  const auto acl = acl_of(file, stat);
  const auto grants = [&](unsigned granted) { return (granted & rights) == rights; };
  unsigned mask = R_OK | W_OK | X_OK;
  for (const AclEntry& entry : acl) {
    if (entry.tag == ACL_MASK) mask = entry.rights;
  }
  // The entries come in the order in which POSIX tries them.
  bool in_some_group = false;
  for (const AclEntry& entry : acl) {
    if (entry.tag == ACL_USER_OBJ && stat.uid == caller.uid()) return grants(entry.rights);
    if (entry.tag == ACL_USER && entry.id == caller.uid()) return grants(entry.rights & mask);
    if ((entry.tag == ACL_GROUP_OBJ && caller.in_group(stat.gid)) ||
        (entry.tag == ACL_GROUP && caller.in_group(entry.id))) {
      if (grants(entry.rights & mask)) return true;
      in_some_group = true;
    }
    if (entry.tag == ACL_OTHER) return !in_some_group && grants(entry.rights);
  }
  return false;
}

void require_access(const Caller& caller, const Directory& root, const std::string& path, unsigned rights) {
  if (needs_no_check(caller)) return;
  for (std::size_t end = 0;; end = std::min(path.find('/', end + 1), path.size())) {
    const auto step = root.find_file(path.substr(0, end), O_PATH);
    if (!step) return;
    const bool last = end == path.size();
    if (!has_access(caller, *step, last ? rights : X_OK)) {
      throw Error(EACCES, fmt::format("the store denies user {} access to {}", caller.uid(),
                                      shown_path(step->path())));
    }
    if (last) return;
  }
}

bool may_access(const Caller& caller, const Directory& root, const std::string& path, unsigned rights) {
  try {
    require_access(caller, root, path, rights);
    return true;
  } catch (const Error&) {
    return false;
  }
}

void require_write_in(const Caller& caller, const Directory& root, std::string directory) {
  if (needs_no_check(caller)) return;
  while (!directory.empty() && !root.stat_of(directory)) directory.resize(parent_path(directory).size());
  require_access(caller, root, directory, W_OK | X_OK);
}

bool mode_lets_read(const Caller& caller, const Ownership& owner) {
  if (caller.uid() == owner.uid) return (owner.mode & S_IRUSR) != 0;
  return (owner.mode & (caller.in_group(owner.gid) ? S_IRGRP : S_IROTH)) != 0;
}

}  // namespace storhfs
