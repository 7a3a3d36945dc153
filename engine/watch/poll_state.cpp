#include "engine/watch/poll_state.h"

namespace storhfs {

PollState::PollState(const std::optional<FileStat>& stat, const Os& os, Duration clock_error) {
  remember(stat, os);
  if (stat && os.wall_time() - stat->ctime > clock_error + stat->clock_step()) settles_ = kNever;
}

void PollState::remember(const std::optional<FileStat>& stat, const Os& os) {
  stat_ = stat;
  settles_ = kNever;
  if (stat) settles_ = os.now() + stat->clock_step();
}

bool PollState::update(const std::optional<FileStat>& stat, const Os& os) {
  const bool same = stat && stat_ ? stat->same_version(*stat_) : !stat && !stat_;
  if (!same) {
    remember(stat, os);
    return true;
  }
  if (settles_ == kNever) return false;
  if (os.now() >= settles_) settles_ = kNever;
  return true;
}

}  // namespace storhfs
