#pragma once

#include "engine/store/workspace.h"
#include "fusefs/control/lock_status.h"
#include "fusefs/save/refusal.h"

namespace storhfs {

// The causes for which `storhfs status --check` calls a person. Each gives one line that says what to do, or
// nothing. A cause ends when it is dealt with.

using Cause = std::optional<std::string>;

Cause long_wait(const LockStatus& lock);
/// Counts those whose record nobody has saved or removed through storhfs since. A write of the application
/// mends nothing: it knows nothing of what was refused.
Cause unmended_refusals(History& history, const std::vector<Site>& collections,
                        const std::vector<Refusal>& kept);
Cause unwritable_disk(const Directory& root);
/// Damage for which every save to this site fails.
Cause unwritable_site(Workspace& workspace, const Site& site);
/// A scratch file that somebody probably meant as a record. `shown` is its path in the mount.
Cause forgotten_file(const std::string& shown, const FileStat& stat, WallTime now);

}  // namespace storhfs
