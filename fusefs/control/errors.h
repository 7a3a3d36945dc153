#pragma once

#include "engine/collection/findings.h"
#include "fusefs/save/refusals.h"

namespace storhfs {

/// The text of `.storhfs/errors`, in order of time.
std::string errors_text(const Caller& caller, std::initializer_list<const Findings*> findings,
                        Refusals& refusals);

}  // namespace storhfs
