#pragma once

#include "engine/backup/backup_check.h"
#include "engine/bulk/restore/restore_choices.h"
#include "fusefs/cli/arguments.h"
#include "fusefs/cli/tree_operand.h"

namespace storhfs {

// What a restore makes sure of in its SOURCE, before it sends that to the daemon.

/// Narrows the source to the records that PATH names, and refuses a source that cannot be meant.
void match_up(BackupTree& tree, const TreeOperand& target, const std::string& source, bool deletes);
void warn_of_strays(const BackupTree& tree);
/// Empty if the backup has none, or if the user takes it as it is.
std::optional<Manifest> manifest_of_backup(Os& os, const std::string& path, bool forces);
/// Makes the tree what the store was at the backup's last run. Throws if it may not be that, unless the user
/// says so.
void heed_manifest(const Manifest& manifest, BackupTree& tree, const Arguments& arguments,
                   RestoreChoices& choices);
/// A tree that changes while it is read may lack a job that has moved.
void require_unchanged(const BackupTree& tree, const std::string& path, const std::string& given);

}  // namespace storhfs
