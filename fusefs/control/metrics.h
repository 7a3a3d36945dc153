#pragma once

#include "engine/store/workspace.h"
#include "fusefs/control/stats.h"
#include "fusefs/save/refusals.h"
#include "fusefs/vfs/lock_wait_log.h"

namespace storhfs {

struct MetricSources {
  StatsSources stats;
  Workspace& workspace;
  Refusals& refusals;
  const LockWaitLog& lock_waits;
};

/// The text of `.storhfs/metrics`. It has no name from the store, since every user of the mount may read it.
std::string metrics_text(const MetricSources& sources);

}  // namespace storhfs
