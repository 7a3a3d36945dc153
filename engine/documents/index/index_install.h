#pragma once

#include "engine/documents/index/index_repair.h"
#include "engine/durable/collection_users.h"

namespace storhfs {

enum class IndexManifest : std::uint8_t { kKept, kReplaced };

/// Makes the index files say what `image` does, and finishes the journal. A running application keeps offsets
/// into a range index, so the files of one that is right stay as they are.
Restart install_indexes(const LockedDocuments& documents, IndexImage image, IndexManifest manifest);

}  // namespace storhfs
