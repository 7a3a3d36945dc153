#include "engine/durable/kept_rights.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/posix_acl.h>
#include <algorithm>
#include <sstream>
#include "engine/durable/last_rights.h"
#include "engine/os/accounts.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

/// Whether all who match an entry of its ACL have these rights, apart from the entry with `but_tag`.
bool lets_all(const Ownership& directory, unsigned rights, unsigned but_tag = 0) {
  return std::ranges::all_of(directory.acl.with_mode(directory.mode).entries, [&](const Acl::Entry& entry) {
    return entry.tag == but_tag || (entry.rights & rights) == rights;
  });
}

/// A user with no account here, as from a container, is taken to be in the group of their own number.
bool lets(const Ownership& directory, uid_t user, unsigned rights) {
  const Groups groups = groups_of_account(user);
  return has_access(Caller(user, groups ? groups->front() : user, 0, groups), directory, rights);
}

}  // namespace

std::string numbers_of(const Ownership& owner) {
  std::string text = fmt::format("{} {} {}", owner.uid, owner.gid, owner.mode);
  for (const Acl::Entry& entry : owner.acl.entries)
    text += fmt::format(" {} {} {}", entry.tag, entry.rights, entry.id);
  return text;
}

Ownership ownership_from(std::string_view numbers) {
  std::istringstream in{std::string(numbers)};
  Ownership owner{};
  in >> owner.uid >> owner.gid >> owner.mode;
  for (Acl::Entry entry{}; in >> entry.tag >> entry.rights >> entry.id;) owner.acl.entries.push_back(entry);
  return owner;
}

bool depends_on_group(const Ownership& owner) {
  return !owner.acl.empty() || ((owner.mode >> 3U ^ owner.mode) & (S_IROTH | S_IXOTH)) != 0;
}

Ownership as_directory(Ownership file, unsigned right) {
  constexpr unsigned kListing = R_OK | X_OK;
  for (const unsigned shift : {0U, 3U, 6U}) {
    if ((file.mode >> shift & right) != 0) file.mode |= kListing << shift;
  }
  for (Acl::Entry& entry : file.acl.entries) {
    if ((entry.rights & right) != 0) entry.rights |= kListing;
  }
  return file;
}

Ownership narrowed(const Ownership& outer, const Ownership& inner) {
  constexpr unsigned kListing = R_OK | X_OK;
  constexpr mode_t kListingBits = kListing << 6U | kListing << 3U | kListing;
  if (lets_all(inner, kListing)) return outer;
  if (outer.uid == inner.uid && outer.gid == inner.gid && outer.acl.with_mode(0) == inner.acl.with_mode(0)) {
    const mode_t mode = outer.mode & (inner.mode | ~kListingBits);
    return {outer.uid, outer.gid, mode, outer.acl.empty() ? Acl() : outer.acl.with_mode(mode)};
  }
  if (lets_all(outer, kListing)) return inner;
  // No one mode says it, so only a user whom both let in is let in.
  for (const uid_t user : {outer.uid, inner.uid}) {
    if (lets(outer, user, kListing) && lets(inner, user, kListing)) return {user, outer.gid, S_IRWXU};
  }
  return {0, outer.gid, S_IRWXU};
}

KeptRights KeptRights::of(const Directory& root, const std::string& path) {
  KeptRights kept{path};
  try {
    for (std::size_t end = 0; !kept.file; end = std::min(path.find('/', end + 1), path.size())) {
      const auto step = root.find_file(path.substr(0, end), O_PATH);
      if (!step) break;
      (end == path.size() ? kept.file.emplace() : kept.directories.emplace_back()) = Ownership::of(*step);
    }
  } catch (const Error&) {
    kept.directories.push_back({});
  }
  return kept;
}

bool KeptRights::let_read(const Caller& caller, const Directory& root) const {
  if (needs_no_check(caller)) return true;
  return std::ranges::all_of(directories,
                             [&](const Ownership& each) { return has_access(caller, each, X_OK); }) &&
         (!file || has_access(caller, *file, R_OK)) && has_last_access(caller, root, path, R_OK);
}

Ownership KeptRights::for_copy(Ownership original, const Caller& maker) const {
  Ownership copy = std::move(original);
  bool owner_passes = true;
  for (const Ownership& directory : directories) {
    if (lets_all(directory, X_OK)) continue;
    const bool group_passes =
        copy.acl.empty() && directory.gid == copy.gid && lets_all(directory, X_OK, ACL_OTHER);
    owner_passes = owner_passes && lets(directory, copy.uid, X_OK);
    copy = {copy.uid, copy.gid, copy.mode & (group_passes ? S_IRWXU | S_IRWXG : S_IRWXU)};
  }
  if (owner_passes && (needs_no_check(maker) || has_access(maker, copy, R_OK))) return copy;
  // A daemon that is not root may be unable to give the copy that group.
  if (!owner_passes && ::geteuid() == 0)
    return {maker.uid(), copy.gid, S_IRUSR | S_IWUSR | (copy.mode & S_IRWXG)};
  return {maker.uid(), maker.gid(), S_IRUSR | S_IWUSR};
}

std::string KeptRights::text() const {
  std::string line = file ? numbers_of(*file) : "-";
  for (const Ownership& directory : directories) line += ';' + numbers_of(directory);
  return line;
}

KeptRights KeptRights::parse(std::string path, std::string_view text) {
  KeptRights kept{std::move(path)};
  const std::string_view own = text.substr(0, text.find(';'));
  if (own != "-") kept.file = ownership_from(own);
  for (const std::string_view numbers : split(text.substr(std::min(own.size() + 1, text.size())), ';'))
    kept.directories.push_back(ownership_from(numbers));
  return kept;
}

}  // namespace storhfs
