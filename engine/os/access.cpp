#include "engine/os/access.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <linux/posix_acl.h>
#include <algorithm>

#include "engine/util/error.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

enum class Grant : std::uint8_t { kYes, kNo, kUpToUnknownGroups };

/// What an ACL says to someone whom it does not name as a user.
struct GroupGrants {
  std::vector<gid_t> granting;
  std::vector<gid_t> denying;
  bool others = false;

  [[nodiscard]] Grant to(const Caller& caller) const {
    // Reading the caller's groups takes time, and mostly they make no difference.
    if (std::ranges::count(granting, caller.gid()) > 0 || (others && denying.empty())) return Grant::kYes;
    if (!others && granting.empty()) return Grant::kNo;
    const Groups& groups = caller.groups();
    if (!groups) return Grant::kUpToUnknownGroups;
    const auto is_in = [&](gid_t group) {
      return group == caller.gid() || std::ranges::count(*groups, group) > 0;
    };
    return std::ranges::any_of(granting, is_in) || (others && std::ranges::none_of(denying, is_in))
               ? Grant::kYes
               : Grant::kNo;
  }
};

Grant judge(const Caller& caller, const Ownership& owner, unsigned rights) {
  if (caller.uid() == 0) return Grant::kYes;
  const auto covers = [&](unsigned granted) { return (granted & rights) == rights; };
  if (caller.uid() == owner.uid) return covers(owner.mode >> 6U) ? Grant::kYes : Grant::kNo;
  const unsigned mask = owner.mode >> 3U & S_IRWXO;
  GroupGrants groups{.others = covers(owner.mode)};
  // With an empty mask Linux goes by the mode alone.
  for (const Acl::Entry& entry : (mask == 0 ? Acl() : owner.acl).with_mode(owner.mode).entries) {
    const bool grants = covers(entry.rights & mask);
    if (entry.tag == ACL_USER && entry.id == caller.uid()) return grants ? Grant::kYes : Grant::kNo;
    if (entry.tag == ACL_GROUP_OBJ || entry.tag == ACL_GROUP)
      (grants ? groups.granting : groups.denying).push_back(entry.tag == ACL_GROUP ? entry.id : owner.gid);
  }
  return groups.to(caller);
}

}  // namespace

bool needs_no_check(const Caller& caller) { return caller.uid() == 0 || caller.uid() == ::geteuid(); }

bool has_access(const Caller& caller, const Ownership& owner, unsigned rights) {
  return judge(caller, owner, rights) == Grant::kYes;
}

void require_access(const Caller& caller, const Ownership& owner, unsigned rights, std::string_view what) {
  const Grant grant = judge(caller, owner, rights);
  if (grant == Grant::kYes) return;
  const std::string denial =
      fmt::format("the store denies user {} access to {}", caller.uid(), shown_path(what));
  if (grant == Grant::kUpToUnknownGroups) throw GroupsUnknown(denial);
  throw Error(EACCES, denial);
}

void require_access(const Caller& caller, const Directory& root, const std::string& path, unsigned rights) {
  if (needs_no_check(caller)) return;
  for (std::size_t end = 0;; end = std::min(path.find('/', end + 1), path.size())) {
    const auto step = root.find_file(path.substr(0, end), O_PATH);
    if (!step) return;
    const bool last = end == path.size();
    require_access(caller, Ownership::of(*step), last ? rights : X_OK, step->path());
    if (last) return;
  }
}

bool may_access(const Caller& caller, const Directory& root, const std::string& path, unsigned rights) {
  return unless_it_fails([&] {
    require_access(caller, root, path, rights);
    return true;
  });
}

void require_write_in(const Caller& caller, const Directory& root, std::string directory) {
  if (needs_no_check(caller)) return;
  while (!directory.empty() && !root.stat_of(directory)) directory.resize(parent_path(directory).size());
  require_access(caller, root, directory, W_OK | X_OK);
}

void require_replace(const Caller& caller, const Directory& root, const std::string& path) {
  if (needs_no_check(caller)) return;
  const std::string parent(parent_path(path));
  require_write_in(caller, root, parent);
  const auto directory = root.stat_of(parent);
  if (!directory || (directory->mode & S_ISVTX) == 0 || directory->uid == caller.uid()) return;
  if (const auto entry = root.stat_of(path); entry && entry->uid != caller.uid())
    throw Error(EPERM, fmt::format("the store denies user {} the removal of {}, whose directory is sticky",
                                   caller.uid(), path));
}

void require_remove_tree(const Caller& caller, const Directory& root, const std::string& path) {
  if (needs_no_check(caller) || !root.stat_of(path)) return;
  require_replace(caller, root, path);
  for (const std::string& name : root.names(path)) require_remove_tree(caller, root, join_path(path, name));
}

void require_read_tree(const Caller& caller, const Directory& root, const std::string& path) {
  if (needs_no_check(caller)) return;
  require_access(caller, root, path, R_OK | X_OK);
  root.list(path, [&](std::string_view name, EntryType type) {
    const std::string inner = join_path(path, name);
    if (type == EntryType::kDirectory) {
      require_read_tree(caller, root, inner);
    } else if (const auto file = root.find_file(inner, O_PATH)) {
      require_access(caller, Ownership::of(*file), R_OK, inner);
    }
  });
}

void require_change(const Caller& caller, const Directory& root, const std::string& path,
                    const AttributeChange& change) {
  const auto stat = needs_no_check(caller) ? std::nullopt : root.stat_of(path);
  const AttributeChange needed = stat ? change.changing(*stat) : AttributeChange();
  if (!stat || needed.empty()) return;
  require_access(caller, root, path, stat->uid == caller.uid() || needed.changes_rights() ? F_OK : W_OK);
  require_change_of_rights(caller, *stat, change, shown_path(path));
}

void require_change_of_rights(const Caller& caller, const FileStat& stat, const AttributeChange& change,
                              std::string_view what) {
  const AttributeChange needed = change.changing(stat);
  if (needs_no_check(caller) || !needed.changes_rights()) return;
  const bool to_own_group = !needed.gid || has_access(caller, {0, *needed.gid, S_IRGRP}, R_OK);
  if (stat.uid != caller.uid() || needed.uid || !to_own_group)
    throw Error(EPERM, fmt::format("the store denies user {} a change of the owner or mode of {}",
                                   caller.uid(), what));
}

}  // namespace storhfs
