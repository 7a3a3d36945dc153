#pragma once

#include "engine/format/engine_layout.h"
#include "engine/os/directory.h"

namespace storhfs {

// Which directories of a root are collections.

/// The engine whose files are in the directory at `path`. Nothing on disk declares it.
std::optional<Engine> detect_engine(const Directory& root, const std::string& path);
/// What the directory at `path` in the mount is; empty for a plain one.
std::optional<Site> find_site(const Directory& root, const std::string& path);
/// Whether a directory at `path` would be a state, if its parent were a queue.
bool may_be_state(std::string_view path);
/// Whether an entry of this name can bear on what detect_engine() finds.
bool decides_engine(std::string_view entry);

/// Whether a subdirectory of this name shows, in a collection of this engine or in a plain directory.
bool may_be_shown(std::optional<Engine> parent, std::string_view name);
/// Visits `path` and the directories that show below it, parents first and by name. It enters those for which
/// `visit` returns true, and that it may read, unless that is to be an error.
void for_each_directory(const Directory& root, const std::string& path, bool skip_unreadable,
                        FunctionRef<bool(const std::string& path, std::optional<Engine>)> visit);

}  // namespace storhfs
