#include "engine/store/fresh_collections.h"

#include "engine/format/layout.h"
#include "engine/util/path.h"

namespace storhfs {

void FreshCollections::begin(const std::string& path, pid_t maker) {
  const Lock lock(mutex_);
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
  if (is_untouched && root_.os().now() - made.at < std::chrono::days(1)) return &made;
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
