#include "fusefs/control/attention.h"

#include <fmt/format.h>

#include <sys/statvfs.h>
#include <map>

#include "engine/collection/presentation.h"
#include "engine/documents/index/index_manifest.h"
#include "engine/history/history_reader.h"
#include "engine/history/version_names.h"
#include "engine/os/access.h"
#include "engine/os/limits.h"
#include "engine/os/lock_table.h"
#include "engine/store/engines.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/scratch/scratch_file.h"

namespace storhfs {
namespace {

/// A collection, and a record_key().
using RefusedRecord = std::pair<std::string, std::uint64_t>;

RefusedRecord refused_record(const std::vector<Site>& collections, const Refusal& refusal) {
  RefusedRecord record{"", record_key(id_in_any_presentation(refusal.file()))};
  for (const Site& site : collections) {  // Parents come first.
    if (is_at_or_below(refusal.rights.path, site.collection)) record.first = site.collection;
  }
  return record;
}

/// `changes` are those of its record, newest first.
bool is_mended(const Refusal& refusal, const std::vector<EntryHead>& changes) {
  // Both names start with their time.
  for (std::size_t at = 0; at < changes.size() && version_name(changes[at].time) > refusal.name; ++at) {
    // After a refusal, storhfs itself brings back a record that the tool had removed first.
    const bool is_put_back = changes[at].kind == ChangeKind::kCreate && at + 1 < changes.size() &&
                             changes[at + 1].kind == ChangeKind::kDelete;
    if (!is_put_back) return true;
  }
  return false;
}

}  // namespace

std::vector<LockStatus> locks_in_use(const Caller& caller, const Directory& root, const Catalog& catalog,
                                     const LockWaitLog& waits) {
  std::map<std::string, std::vector<LockStatus::Waiter>> lines;
  for (const Site& site : catalog.collections) {
    if (may_access(caller, root, site.collection, R_OK | X_OK)) lines.try_emplace(site.lock_path());
  }
  for (const LockWaitLog::Wait& wait : waits.current()) {
    if (needs_no_check(caller) || lines.contains(wait.path))
      lines[wait.path].push_back({ProcessName::of(wait.thread, wait.user), root.os().now() - wait.since});
  }

  const LockTable table = LockTable::read();
  std::vector<LockStatus> locks;
  for (auto& [path, waiters] : lines) {
    const LockTable::Users users = table.users_of(root, path);
    for (const pid_t process : users.waiters) {
      // The daemon waits for those who are listed already.
      if (process != ::getpid()) waiters.push_back({ProcessName::of(process), std::nullopt});
    }
    if (!users.holder && waiters.empty()) continue;
    locks.push_back({path, users.holder ? std::optional(ProcessName::of(*users.holder)) : std::nullopt,
                     std::move(waiters)});
  }
  return locks;
}

Cause long_wait(const LockStatus& lock) {
  if (lock.waiters.empty()) return std::nullopt;
  const LockStatus::Waiter& first = lock.waiters.front();
  if (!first.time || *first.time < os_limits::kLongLockWait) return std::nullopt;
  return fmt::format("{} has waited {} s for the lock {}; see whether its holder, {}, hangs",
                     first.process.text(), *first.time / std::chrono::seconds(1), lock.path,
                     lock.holder ? lock.holder->text() : "on another machine or in another container");
}

Cause unmended_refusals(History& history, const std::vector<Site>& collections,
                        const std::vector<Refusal>& kept) {
  HistoryReader reader(history);
  std::map<RefusedRecord, std::vector<EntryHead>> changes;
  for (const Refusal& refusal : kept)
    reader.include(changes.try_emplace(refused_record(collections, refusal)).first->first.first);
  const auto may_mend = [&](const EntryHead& head, const std::string& collection) {
    return !head.is_undo && !is_undo_marker(head.kind) && head.kind != ChangeKind::kMove &&
           changes.contains({collection, head.record});
  };
  for (const HistoryReader::Found& found : reader.newest(may_mend)) {
    EntryHead& head = changes[{found.source->collection, found.head().record}].emplace_back(found.head());
    if (const auto entry = reader.load(found)) head.time = entry->made_at();
  }

  const auto count = std::ranges::count_if(kept, [&](const Refusal& refusal) {
    return !is_mended(refusal, changes[refused_record(collections, refusal)]);
  });
  if (count == 0) return std::nullopt;
  return fmt::format(
      "{} did not reach the store; read .storhfs/errors, and try again or remove the files in "
      ".storhfs/rejected/",
      counted(static_cast<std::uint64_t>(count), "change"));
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
    if (site.layout().has_indexes) read_index_manifest(workspace.root(), DocumentPaths(site.collection));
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
