#pragma once

#include "fusefs/tree/directory_node.h"

namespace storhfs {

/// A scratch file cannot keep the store from taking its name, for a directory or for a collection's own
/// files. This renames each such file to NAME~, where it shows again.
void uncover_hidden_scratch(DirectoryNode& directory);

}  // namespace storhfs
