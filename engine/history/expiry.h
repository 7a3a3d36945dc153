#pragma once

#include "engine/history/history.h"

namespace storhfs {

/// Entries up to this time count as gone, also where their chapter is still there. So the oldest go first,
/// whichever collection they are of.
WallTime history_horizon(History& history);

/// The bytes of all chapters that this user can list.
std::uint64_t history_size(const Directory& root);

/// Removes the chapters that are too old, and then the oldest until the rest fit. The newest stays, whatever
/// its size. A chapter that is in use, or that this user may not open, is left.
void trim_history(History& history);

}  // namespace storhfs
