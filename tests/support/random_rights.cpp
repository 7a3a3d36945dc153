#include "tests/support/random_rights.h"

#include <fmt/format.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>

#include "tests/support/process.h"

namespace storhfs::test {
namespace {

std::string random_permissions(Dice& dice, bool is_directory) {
  static constexpr std::array kOfDirectories = {"---", "--x", "--x", "r--", "r-x",
                                                "r-x", "r-x", "-wx", "rwx"};
  static constexpr std::array kOfFiles = {"---", "---", "r--", "r--", "-w-", "rw-"};
  return is_directory ? dice.pick(kOfDirectories) : dice.pick(kOfFiles);
}

/// In the form that getfacl prints.
std::string random_acl_entries(Dice& dice, bool is_directory) {
  const std::string all = is_directory ? "rwx" : "rw-";
  const bool extended = dice.one_in(2);
  // An ACL that denies what the mode seems to allow is the one that the kernel cannot see through a mount.
  const auto some = [&] { return extended && dice.one_in(2) ? all : random_permissions(dice, is_directory); };
  std::string text = "user::" + all + '\n';
  text += "group::" + some() + '\n';
  text += "other::" + some() + '\n';
  if (!extended) return text;
  for (const char* who : {"user:2001", "user:2002", "group:3001", "group:3002"}) {
    if (dice.one_in(2)) text += fmt::format("{}:{}\n", who, random_permissions(dice, is_directory));
  }
  text += "mask::" + some() + '\n';
  if (is_directory && dice.one_in(3))
    text +=
        "default:user::rwx\ndefault:user:2001:rwx\ndefault:group::rwx\ndefault:mask::rwx\ndefault:other::"
        "rwx\n";
  return text;
}

std::string raw_acl(const fs::path& path, const char* name) {
  std::string bytes(1024, '\0');
  const ssize_t size = ::getxattr(path.c_str(), name, bytes.data(), bytes.size());
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  return bytes;
}

std::string aspect_of(const fs::path& path, Aspect aspect) {
  const FileStat stat = stat_path(path);
  if (aspect == Aspect::kRights) {
    return fmt::format("{}:{} {:o} {} {}", stat.uid, stat.gid, stat.mode,
                       raw_acl(path, "system.posix_acl_access"), raw_acl(path, "system.posix_acl_default"));
  }
  if (!stat.is_regular()) return "";
  return aspect == Aspect::kBytes ? read_file(path) : std::to_string(stat.mtime.time_since_epoch().count());
}

}  // namespace

bool has_acls(const fs::path& directory) {
  return run("touch .acl; setfacl -m u:2001:r .acl; status=$?; rm .acl; exit $status", directory).status == 0;
}

Names store_paths(const fs::path& root) {
  Names paths;
  for (auto entry = fs::recursive_directory_iterator(root); entry != fs::end(entry); ++entry) {
    if (entry->path().filename().string().starts_with(".storhfs")) {
      entry.disable_recursion_pending();
    } else {
      paths.push_back(entry->path().string().substr(root.string().size() + 1));
    }
  }
  std::ranges::sort(paths);
  paths.insert(paths.begin(), ".");
  return paths;
}

void deal_rights(Dice& dice, const fs::path& root, const Names& paths, std::uint64_t odds) {
  static constexpr std::array kOwners = {0, 33, 33, 2001, 2002};
  static constexpr std::array kGroups = {0, 33, 3001, 3002};
  std::string text;
  for (const std::string& path : paths) {
    const bool is_directory = fs::is_directory(root / path);
    text += fmt::format("# file: {}\n# owner: {}\n", path, dice.pick(kOwners));
    text += fmt::format("# group: {}\n", dice.pick(kGroups));
    if (is_directory && dice.one_in(8)) text += "# flags: --t\n";
    text += dice.one_in(odds)
                ? random_acl_entries(dice, is_directory)
                : fmt::format("user::{0}\ngroup::{0}\nother::{0}\n", is_directory ? "rwx" : "rw-");
    text += '\n';
  }
  output_of("setfacl --restore=- <<< " + word(text), root);
}

StoreState store_state(const fs::path& root, Aspect aspect) {
  StoreState state{aspect, {}};
  for (const std::string& path : store_paths(root)) {
    if (path.ends_with(".lock") || path.ends_with(".storh") ||
        path.find(".storh/writers") != std::string::npos)
      continue;
    // Index files are replaced whenever a record's values change.
    if (aspect != Aspect::kBytes && path.find("indexes/entries") != std::string::npos) continue;
    state.values[path] = aspect_of(root / path, aspect);
  }
  return state;
}

std::string changes_between(const StoreState& before, const StoreState& after) {
  const bool names_count = before.aspect == Aspect::kBytes;
  std::string lines;
  for (const auto& [path, value] : before.values) {
    const auto now = after.values.find(path);
    if (now == after.values.end() ? names_count : now->second != value) lines += path + '\n';
  }
  for (const auto& [path, value] : after.values) {
    if (names_count && !before.values.contains(path)) lines += path + '\n';
  }
  return lines;
}

}  // namespace storhfs::test
