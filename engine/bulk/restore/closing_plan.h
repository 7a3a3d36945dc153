#pragma once

#include "engine/bulk/restore/restore_plan.h"

namespace storhfs {

// A directory that exists may let in users whom its copy keeps out. Where the store has some of the source's
// records, its rights are the later ones. But an application that has started on a new disk makes its
// collections open to all.

/// The records that a restore brings to a directory, or to those below it.
enum class RecordsAtStake : std::uint8_t { kNone, kTheFirst, kBesideOthers, kPartlyThere };
enum class Closing : std::uint8_t { kNeedless, kPlanned, kImpossible };

/// Sets the closings of a `directory` that exists, and is `now` in the store.
Closing plan_closing(const Caller& caller, Store& store, DirectoryPlan& directory,
                     const std::optional<Site>& now, FunctionRef<RecordsAtStake()> records);

}  // namespace storhfs
