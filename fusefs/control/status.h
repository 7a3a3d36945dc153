#pragma once

#include "engine/store/store.h"
#include "fusefs/save/refusals.h"
#include "fusefs/save/scratch_space.h"

namespace storhfs {

/// The text of `.storhfs/status`: what the store holds, as far as the caller may see it.
std::string status_json(const Caller& caller, Store& store, const ScratchSpace& scratch_space,
                        Refusals& refused);

}  // namespace storhfs
