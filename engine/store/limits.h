#pragma once

#include "engine/util/time.h"

namespace storhfs::store_limits {

/// How often a write starts again because the directory's engine has changed. That could otherwise go on for
/// ever.
inline constexpr int kEngineAttempts = 4;

/// A copy of a tree has brought a collection's description by then, or never will.
inline constexpr Duration kFreshFor = std::chrono::days(1);

}  // namespace storhfs::store_limits
