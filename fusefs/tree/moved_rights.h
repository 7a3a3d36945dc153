#pragma once

#include "fusefs/tree/scratch_entry.h"
#include "fusefs/tree/store_directory.h"

namespace storhfs {

// What a file takes along when it is renamed or linked to a record's name. Both throw EPERM if it is private,
// and could not stay so at `to`.

/// For the record or description `name` of `from`.
AttributeChange attributes_brought_by(const StoreDirectory& from, const RecordOrDescription& name,
                                      const Content& content, const Place& to);
AttributeChange attributes_brought_by(const ScratchEntry& source, const Place& to);

}  // namespace storhfs
