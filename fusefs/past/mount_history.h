#pragma once

#include "engine/store/visible_history.h"
#include "fusefs/tree/volume.h"

namespace storhfs {

/// With the mount's removals that are still in their delay.
VisibleHistory history_in(const Volume& volume, HistoryScope scope);

/// The attributes with which a kept version shows to someone who may read it.
FileStat stat_of_image(const Caller& caller, const RecordImage& image, WallTime written);

}  // namespace storhfs
