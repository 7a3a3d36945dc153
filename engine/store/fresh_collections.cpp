#include "engine/store/fresh_collections.h"

#include "engine/format/description.h"
#include "engine/format/layout.h"
#include "engine/store/limits.h"
#include "engine/util/path.h"

namespace storhfs {

void FreshCollections::expect_copy(const std::string& path, pid_t thread) {
  if (thread == 0) return;  // Such callers cannot be told apart.
  const ProcessId process = process_of(thread).id;
  const Lock lock(mutex_);
  std::erase_if(copiers_, [](const auto& entry) { return has_ended(entry.first.pid); });
  std::set<std::string>& unmade = copiers_[process];
  unmade.insert(join_path(path, kDescriptionName));
  for (const std::string_view state : layout::kJobStates) {
    if (!root_.stat_of(join_path(path, state))) unmade.insert(join_path(path, state));
  }
}

void FreshCollections::made_directory(const std::string& path) {
  const Lock lock(mutex_);
  for (auto& [process, unmade] : copiers_) unmade.erase(path);
}

bool FreshCollections::is_left_to_make(const std::string& path, std::string_view name, pid_t thread) {
  if (name == kDescriptionName ? !awaits_description(path) : !maker_of(path)) return false;
  const ProcessId process = process_of(thread).id;
  const Lock lock(mutex_);
  const auto copier = copiers_.find(process);
  return copier != copiers_.end() && copier->second.contains(join_path(path, name));
}

void FreshCollections::begin(const std::string& path, pid_t maker) {
  const Lock lock(mutex_);
  sweeper_.sweep_entries(made_, [&](const auto& made) { return root_.lacks(made.first); });
  made_[path] = {root_.os().now(), maker};
}

void FreshCollections::wrote(const std::string& path) {
  const Lock lock(mutex_);
  if (const auto made = made_.find(path); made != made_.end() && !made->second.writers_mtime)
    made->second.writers_mtime = writers_mtime(path);
}

void FreshCollections::described(const std::string& path) {
  const Lock lock(mutex_);
  if (const auto made = made_.find(path); made != made_.end()) made->second.choice = EngineChoice::kMade;
}

std::optional<WallTime> FreshCollections::writers_mtime(const std::string& path) const {
  const auto stat = root_.stat_of(join_path(path, layout::kWriters));
  return stat ? std::optional(stat->mtime) : std::nullopt;
}

const FreshCollections::Made* FreshCollections::find_fresh(const std::string& path) {
  const auto found = made_.find(path);
  if (found == made_.end()) return nullptr;
  const Made& made = found->second;
  const bool is_untouched = root_.names(join_path(path, layout::kWriters)).empty() &&
                            (!made.writers_mtime || made.writers_mtime == writers_mtime(path));
  if (is_untouched && root_.os().now() - made.at < store_limits::kFreshFor) return &made;
  made_.erase(found);
  return nullptr;
}

bool FreshCollections::awaits_description(const std::string& path) {
  const Lock lock(mutex_);
  const Made* made = find_fresh(path);
  return made != nullptr && made->choice == EngineChoice::kOpen;
}

std::optional<pid_t> FreshCollections::maker_of(const std::string& path) {
  const Lock lock(mutex_);
  const Made* made = find_fresh(path);
  return made != nullptr ? std::optional(made->maker) : std::nullopt;
}

}  // namespace storhfs
