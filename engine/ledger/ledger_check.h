#pragma once

#include "engine/engines.h"

namespace storhfs {

/// Checks every line of a log or a queue. A torn tail is no problem: whoever writes next cuts it.
Verdict verify_ledger(const Directory& root, const Site& site);

}  // namespace storhfs
