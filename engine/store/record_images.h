#pragma once

#include "engine/history/history_entry.h"
#include "engine/store/workspace.h"

namespace storhfs {

/// What the store has now of a record, in whichever state; without an id, of the collection's description.
std::optional<RecordImage> stored_image(Workspace& workspace, const std::string& collection,
                                        const std::optional<RecordId>& id);

}  // namespace storhfs
