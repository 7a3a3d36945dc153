#pragma once

#include "engine/collection/collection_writer.h"
#include "engine/documents/index/index_repair.h"

namespace storhfs {

/// Sweeps, moves corrupt records to the quarantine, and builds the indexes anew.
Repairs repair_documents(const LockedDocuments& documents);

}  // namespace storhfs
