#pragma once

#include <optional>
#include <string>

#include "engine/format/description.h"
#include "engine/os/content.h"

namespace storhfs {

std::string schema_path(const std::string& collection);

/// The text of the collection's schema; empty if it has none.
std::optional<std::string> read_schema_text(const Directory& root, const std::string& collection);

/// `.collection.json`, of `description` and the stored schema. `stat` is that of the engine's own part.
ContentPtr description_content(const Directory& root, const std::string& collection, Description description,
                               FileStat stat);

}  // namespace storhfs
