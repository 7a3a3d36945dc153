#pragma once

#include "engine/format/description.h"
#include "engine/format/document_paths.h"
#include "engine/os/directory.h"

namespace storhfs {

/// The indexes that storh would find. Throws EIO if the manifest is damaged.
IndexDefinitions read_index_manifest(const Directory& root, const DocumentPaths& paths);

/// Throws ContentError.
IndexDefinitions parse_index_manifest(std::string_view text);
/// As storh writes it.
std::string index_manifest_text(const IndexDefinitions& definitions);

}  // namespace storhfs
