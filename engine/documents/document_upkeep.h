#pragma once

#include "engine/collection/collection_writer.h"
#include "engine/collection/reports.h"
#include "engine/documents/index/index_repair.h"
#include "engine/format/engine_layout.h"
#include "engine/os/caller.h"
#include "engine/os/directory.h"

namespace storhfs {

/// What storh's verify() checks: that every record can be read, and that the indexes agree with them.
CheckReport verify_documents(const Caller& caller, const Directory& root, const Site& site);

Statistics measure_documents(const Caller& caller, const Directory& root, const Site& site);

/// Sweeps, moves corrupt records to the quarantine, and builds the indexes anew.
Repairs repair_documents(const LockedDocuments& documents);

}  // namespace storhfs
