#pragma once

#include <sys/types.h>
#include <optional>
#include <string>
#include <vector>

#include "engine/durable/durable_tree.h"
#include "engine/os/directory.h"

namespace storhfs {

// Where the history's files are. Paths are from the root.

/// In the state directory.
inline constexpr std::string_view kHistoryName = "history";

std::string history_path(std::string_view name = {});
/// Holds the collection's chapters.
std::string history_directory_of(std::string_view collection);
std::vector<std::string> history_directories(const Directory& root);

/// A name that is new. Names sort by `started`.
std::string new_chapter_name(WallTime started, uid_t owner);
/// Empty if the path is no chapter's.
std::optional<uid_t> owner_of_chapter(std::string_view path);
/// The paths of the chapters in one of the directories, oldest first.
std::vector<std::string> chapters_in(const Directory& root, const std::string& directory);

// A note is a small, checked file beside the chapters. Each keeps its size, so that it can be written over on
// a full disk. Paths are from the root.

/// Empty if it is missing or damaged.
std::optional<std::string> read_history_note(const Directory& root, const std::string& path);
/// Makes the file if need be, and returns it unsynced.
File write_history_note(DurableTree& tree, const std::string& path, std::string_view payload);

}  // namespace storhfs
