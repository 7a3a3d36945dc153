#include "fusefs/control/attention.h"

#include <fmt/format.h>
#include <sys/statvfs.h>

#include "engine/documents/index/index_manifest.h"
#include "engine/os/lock_table.h"
#include "engine/store/engines.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/save/scratch_file.h"

namespace storhfs {

Cause long_wait(const LockStatus& lock) {
  if (lock.waiters.empty()) return std::nullopt;
  const LockStatus::Waiter& first = lock.waiters.front();
  if (!first.time || *first.time < kLongLockWait) return std::nullopt;
  return fmt::format("{} has waited {} s for the lock {}; see whether its holder, {}, hangs",
                     first.process.text(), *first.time / std::chrono::seconds(1), lock.path,
                     lock.holder ? lock.holder->text() : "on another machine or in another container");
}

Cause kept_refusals(std::size_t count) {
  if (count == 0) return std::nullopt;
  return fmt::format(
      "{} did not reach the store; read .storhfs/errors, and then remove the files in .storhfs/rejected/",
      counted(count, "save"));
}

Cause unwritable_disk(const Directory& root) {
  constexpr std::uint64_t kLeastBytes = std::uint64_t{64} << 20U;
  constexpr std::uint64_t kLeastInodes = 1000;
  const struct statvfs usage = root.filesystem_usage();
  if ((usage.f_flag & ST_RDONLY) != 0)
    return "the store's filesystem is read-only, so saves are refused; look for disk errors in the kernel's "
           "log";
  // Some filesystems tell no sizes, or have no fixed number of inodes.
  if (const std::uint64_t free = std::uint64_t{usage.f_bavail} * usage.f_frsize;
      usage.f_blocks > 0 && free < kLeastBytes)
    return fmt::format("the store's filesystem has {} KiB free; make room, or saves will be refused",
                       free >> 10U);
  if (usage.f_files > 0 && usage.f_favail < kLeastInodes)
    return fmt::format("the store's filesystem has {} free; make room, or saves will be refused",
                       counted(usage.f_favail, "inode"));
  return std::nullopt;
}

Cause unwritable_site(Workspace& workspace, const Site& site) {
  try {
    const auto writer = traits_of(site.engine).make_writer(workspace, site, {});
    writer->require_sound();
    std::ignore = writer->schema();
    if (site.engine == Engine::kDocuments)
      read_index_manifest(workspace.root(), DocumentPaths(site.collection));
  } catch (const Error& error) {
    if (error.code() == EIO)
      return fmt::format("{} takes no saves: {}", shown_path(site.collection), error.what());
  }
  return std::nullopt;
}

Cause forgotten_file(const std::string& shown, const FileStat& stat, WallTime now) {
  constexpr std::chrono::minutes kLongestInUse{10};
  if (!stat.is_regular() || !looks_like_record_name(base_name(shown)) || now - stat.ctime < kLongestInUse)
    return std::nullopt;
  return shown +
         " is a scratch file, which the application does not see; rename it to <id>.jsonc, or remove it";
}

}  // namespace storhfs
