#include "fusefs/tree/hidden_names.h"

#include "fusefs/tree/limits.h"

namespace storhfs {

void HiddenNames::hide(const Caller& caller, std::string file) {
  const Instant now = os_.now();
  const Lock lock(mutex_);
  std::erase_if(hidings_, [&](const auto& entry) { return entry.second.until <= now; });
  hidings_[{caller.thread(), caller.uid()}] = {std::move(file), now + tree_limits::kHiddenTime};
}

bool HiddenNames::hides(const Caller& caller, const std::string& file) {
  const Lock lock(mutex_);
  const auto found = hidings_.find({caller.thread(), caller.uid()});
  return found != hidings_.end() && found->second.file == file && os_.now() < found->second.until;
}

void HiddenNames::show(const std::string& file) {
  const Lock lock(mutex_);
  std::erase_if(hidings_, [&](const auto& entry) { return entry.second.file == file; });
}

}  // namespace storhfs
