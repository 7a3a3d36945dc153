#pragma once

#include <map>

#include "engine/format/engine_layout.h"
#include "engine/os/directory.h"

namespace storhfs {

/// The directories that the mount shows, by path. A plain one has no site.
using Outline = std::map<std::string, std::optional<Site>>;

/// Of `path` and all below it, with the states of queues. Unlike a Catalog, it lists no bucket.
Outline outline_of(const Directory& root, const std::string& path = {});

}  // namespace storhfs
