#pragma once

#include "engine/bulk/restore/restore_plan.h"

namespace storhfs {

/// Compares one directory's records with those of the source, and fills in its `writes`. Its `removals` are
/// known. `stored_ids` lists the records that the directory has now, and `wanted` has its final indexes and
/// schema.
void check_records(const Caller& caller, Store& store, const RestoreSource& source,
                   const RestoreRequest& request, const Description& wanted,
                   FunctionRef<const std::vector<RecordId>&()> stored_ids, DirectoryPlan& directory,
                   RestorePlan& plan);

}  // namespace storhfs
