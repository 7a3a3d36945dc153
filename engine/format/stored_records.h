#pragma once

#include "engine/format/document_paths.h"
#include "engine/format/record_parser.h"
#include "engine/os/directory.h"
#include "engine/util/error.h"

namespace storhfs {

/// The paths of all that storh takes for records: every `*.jsonc` anywhere under data/, by name. Of two with
/// the same name it reads one.
std::vector<std::string> stored_record_paths(const Directory& root, const DocumentPaths& paths);
/// The same, but a directory that cannot be listed is passed to `unlisted`, and the rest goes on.
using OnUnlisted = FunctionRef<void(const std::string& directory, const Error& error)>;
std::vector<std::string> stored_record_paths(const Directory& root, const DocumentPaths& paths,
                                             OnUnlisted unlisted);

struct StoredRecord {
  RecordId id;
  Fields fields;
};

/// Empty if the file is gone. Throws ContentError if storh would find it corrupt. Adds its size to `bytes`.
std::optional<StoredRecord> read_stored_record(const Directory& root, const std::string& path,
                                               const IndexDefinitions& wanted,
                                               std::uint64_t* bytes = nullptr);

}  // namespace storhfs
