#pragma once

#include <utility>

#include "engine/util/pinned.h"

namespace storhfs {

/// Runs `action`, which does not throw, when the scope ends.
template <typename Action>
class ScopeExit : Pinned {
 public:
  explicit ScopeExit(Action action) : action_(std::move(action)) {}
  ~ScopeExit() { action_(); }

 private:
  Action action_;
};

}  // namespace storhfs
