#include "fusefs/kernel/request_kinds.h"

#include <linux/fuse.h>

#include <algorithm>
#include <array>

namespace storhfs {
namespace {

constexpr auto kKindOfOpcode = std::to_array<std::pair<std::uint32_t, std::string_view>>({
    {FUSE_LOOKUP, "lookup"},
    {FUSE_GETATTR, "getattr"},
    {FUSE_OPEN, "open"},
    {FUSE_READ, "read"},
    {FUSE_RELEASE, "release"},
    {FUSE_OPENDIR, "opendir"},
    {FUSE_READDIR, "readdir"},
    {FUSE_READDIRPLUS, "readdirplus"},
    {FUSE_RELEASEDIR, "releasedir"},
    {FUSE_FORGET, "forget"},
    {FUSE_BATCH_FORGET, "batch_forget"},
    {FUSE_STATFS, "statfs"},
    {FUSE_CREATE, "create"},
    {FUSE_WRITE, "write"},
    {FUSE_FLUSH, "flush"},
    {FUSE_FSYNC, "fsync"},
    {FUSE_FSYNCDIR, "fsyncdir"},
    {FUSE_SETATTR, "setattr"},
    {FUSE_RENAME, "rename"},
    {FUSE_RENAME2, "rename2"},
    {FUSE_UNLINK, "unlink"},
    {FUSE_MKDIR, "mkdir"},
    {FUSE_RMDIR, "rmdir"},
    {FUSE_LINK, "link"},
    {FUSE_SYMLINK, "symlink"},
    {FUSE_READLINK, "readlink"},
    {FUSE_MKNOD, "mknod"},
    {FUSE_IOCTL, "ioctl"},
    {FUSE_GETXATTR, "getxattr"},
    {FUSE_LISTXATTR, "listxattr"},
    {FUSE_SETXATTR, "setxattr"},
    {FUSE_REMOVEXATTR, "removexattr"},
    {FUSE_GETLK, "getlk"},
    {FUSE_SETLK, "setlk"},
    {FUSE_SETLKW, "setlkw"},
    {FUSE_INTERRUPT, "interrupt"},
    {0, "other"},
});

constexpr auto kKindNames = [] {
  std::array<std::string_view, kKindOfOpcode.size()> names;
  std::ranges::transform(kKindOfOpcode, names.begin(), [](const auto& row) { return row.second; });
  return names;
}();

}  // namespace

std::span<const std::string_view> request_kinds() { return kKindNames; }

std::size_t request_kind(std::uint32_t opcode) {
  std::size_t kind = 0;
  while (kind + 1 < kKindOfOpcode.size() && kKindOfOpcode[kind].first != opcode) ++kind;
  return kind;
}

}  // namespace storhfs
