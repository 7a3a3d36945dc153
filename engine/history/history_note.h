#pragma once

#include <optional>
#include <string>

#include "engine/durable/durable_tree.h"

namespace storhfs {

// A note is a small, checked file beside the chapters. Each keeps its size, so that it can be written over on
// a full disk. Paths are from the root.

/// Empty if it is missing or damaged.
std::optional<std::string> read_history_note(const Directory& root, const std::string& path);
/// Makes the file if need be, and returns it unsynced.
File write_history_note(DurableTree& tree, const std::string& path, std::string_view payload);

}  // namespace storhfs
