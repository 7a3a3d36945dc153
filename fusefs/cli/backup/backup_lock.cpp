#include "fusefs/cli/backup/backup_lock.h"

#include <filesystem>
#include <thread>

#include "engine/util/hash.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

void drop_if_there(const std::string& path) {
  if (::rmdir(path.c_str()) != 0 && errno != ENOENT) throw Error::from_os(errno, "drop the snapshot", path);
}

bool is_named_for_a_purpose(std::string_view name) {
  const std::string model = TemporarySnapshot::name_for("");
  const std::size_t hash = model.find('-') + 1;
  return name.size() == model.size() && name.starts_with(model.substr(0, hash)) &&
         name.find_first_not_of("0123456789abcdef", hash) == std::string_view::npos;
}

}  // namespace

std::optional<BackupLock> BackupLock::try_take(const std::string& mount_point, const std::string& name) {
  auto [task, answer] = hold_task(mount_point, BackupLockRequest{{.effect = Effect::kChanges}, name});
  return answer.is_taken ? std::optional(BackupLock(std::move(task), std::move(answer))) : std::nullopt;
}

BackupLock BackupLock::take(const Caller& user, const std::string& mount_point, const std::string& name,
                            std::string_view what) {
  constexpr std::chrono::milliseconds kAskEvery{50};
  // The kernel tells the daemon a moment late that the last holder has ended.
  constexpr int kQuietAttempts = 4;
  for (int attempt = 1;; ++attempt) {
    if (auto lock = try_take(mount_point, name)) return std::move(*lock);
    if (attempt == kQuietAttempts) complain(fmt::format("waiting for another {} to end", what));
    std::this_thread::sleep_for(kAskEvery);
    user.stop_if_interrupted();
  }
}

std::string TemporarySnapshot::name_for(std::string_view purpose) { return "backup-" + xxh128_hex(purpose); }

TemporarySnapshot::TemporarySnapshot(const std::string& mount_point, std::string name)
    : snapshots_(join_path(mount_point, ".snapshots")), name_(std::move(name)) {
  for (const auto& entry : std::filesystem::directory_iterator(snapshots_)) {
    const std::string other = entry.path().filename();
    const auto lock = other != name_ && is_named_for_a_purpose(other)
                          ? BackupLock::try_take(mount_point, other)
                          : std::nullopt;
    if (lock || other == name_) {
      drop_if_there(entry.path());
    } else {
      others_.push_back(other);
    }
  }
}

TemporarySnapshot::~TemporarySnapshot() { ::rmdir(join_path(snapshots_, name_).c_str()); }

void TemporarySnapshot::take() const {
  if (::mkdir(join_path(snapshots_, name_).c_str(), ACCESSPERMS) != 0)
    throw Error::from_os(errno, "take a snapshot in", snapshots_);
}

void TemporarySnapshot::drop() const { drop_if_there(join_path(snapshots_, name_)); }

}  // namespace storhfs
