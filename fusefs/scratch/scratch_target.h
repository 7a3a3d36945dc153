#pragma once

#include "fusefs/drafts/draft_target.h"
#include "fusefs/scratch/scratch_space.h"

namespace storhfs {

/// The target of a draft whose record was renamed to a scratch file. Refusals still go by the `record`.
std::shared_ptr<DraftTarget> scratch_target(ScratchSpace& scratch, ScratchSpace::ItemPtr item,
                                            std::shared_ptr<DraftTarget> record);

}  // namespace storhfs
