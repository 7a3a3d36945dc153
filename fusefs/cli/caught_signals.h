#pragma once

#include <optional>
#include <vector>

#include "engine/util/pinned.h"

namespace storhfs {

/// While it lives, a stop signal interrupts a request to the mount, and ends the process only when this
/// object ends. The same signal once more ends the process at once. SIGPIPE is ignored from now on.
class CaughtSignals : Pinned {
 public:
  CaughtSignals();
  ~CaughtSignals();

  [[nodiscard]] std::optional<int> arrived() const;

 private:
  std::vector<int> caught_;
};

}  // namespace storhfs
