#pragma once

#include "fusefs/tree/directory_node.h"

namespace storhfs {

/// `.storhfs` at the top of a snapshot: what storhfs-backup must know before it copies. A line is
/// "acls" if any file has one, or "left-out " and a message.
Entry backup_notes(DirectoryNode& top, const Caller& caller, std::string_view name);

}  // namespace storhfs
