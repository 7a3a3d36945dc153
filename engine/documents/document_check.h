#pragma once

#include "engine/collection/reports.h"
#include "engine/format/engine_layout.h"
#include "engine/os/caller.h"
#include "engine/os/directory.h"

namespace storhfs {

/// What storh's verify() checks: that every record can be read, and that the indexes agree with them.
Verdict verify_documents(const Caller& caller, const Directory& root, const Site& site);

}  // namespace storhfs
