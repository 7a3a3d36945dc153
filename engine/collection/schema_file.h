#pragma once

#include <optional>
#include <string>

#include "engine/collection/collection_writer.h"

namespace storhfs {

/// Makes `text` the collection's schema, or removes that, in one durable step. The file gets the rights of
/// the rest of the description. The caller holds the collection's lock.
void store_schema(DurableTree& tree, const CollectionWriter& writer, const std::optional<std::string>& text,
                  std::optional<WallTime> mtime);

}  // namespace storhfs
