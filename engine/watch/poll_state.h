#pragma once

#include <optional>

#include "engine/os/file_stat.h"
#include "engine/os/os.h"
#include "engine/watch/limits.h"

namespace storhfs {

/// What polling remembers of one path.
class PollState {
 public:
  PollState(const std::optional<FileStat>& stat, const Os& os,
            Duration clock_error = watch_limits::kServerClockError);

  /// Takes a new stat, and says whether the path must be read again. Two changes within one tick of the
  /// filesystem's clock leave the same timestamp, so each change is reported again once the tick is over.
  bool update(const std::optional<FileStat>& stat, const Os& os);

 private:
  void remember(const std::optional<FileStat>& stat, const Os& os);

  std::optional<FileStat> stat_;
  Instant settles_ = kNever;
};

}  // namespace storhfs
