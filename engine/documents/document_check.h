#pragma once

#include "engine/store/engines.h"

namespace storhfs {

/// What storh's verify() checks: that every record can be read, and that the indexes agree with them.
Verdict verify_documents(const Caller& caller, const Directory& root, const Site& site);

}  // namespace storhfs
