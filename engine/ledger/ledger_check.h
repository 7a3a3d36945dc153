#pragma once

#include "engine/store/engines.h"

namespace storhfs {

/// Checks every line of a log or a queue. A torn tail is no problem: whoever writes next cuts it.
Verdict verify_ledger(const Caller& caller, const Directory& root, const Site& site);

Statistics measure_ledger(const Caller& caller, const Directory& root, const Site& site);

}  // namespace storhfs
