#pragma once

#include "fusefs/tree/directory_node.h"
#include "fusefs/tree/volume.h"
#include "fusefs/vfs/types.h"

namespace storhfs {

/// `.storhfs/backup`, through which storhfs-backup asks for what a script cannot do. The script opens it
/// once, writes a request, and reads the answer. The words of a request are joined by slashes. Each field of
/// an answer ends with a NUL. The first is "ok", "busy", "unknown", or "error" and then the reason.
///
///     lock/NAME          takes that lock until the file is closed, and names the records' presentation
///     directories/NAME   gives the paths of that snapshot's directories and descriptions
///     renew/OLD/NEW      takes NEW in the place of OLD, and gives an rsync option and the paths to copy
class BackupSessionFile final : public Node {
 public:
  BackupSessionFile(const Volume& volume, Identity identity) : volume_(volume), identity_(identity) {}

  Attributes attributes() override;
  std::unique_ptr<Handle> open(const Caller& caller, int flags) override;

 private:
  const Volume& volume_;
  Identity identity_;
};

/// `.storhfs` at the top of a snapshot: what storhfs-backup must know before it copies. A line is
/// "acls" if any file has one, or "left-out " and a message.
Entry backup_notes(DirectoryNode& top, const Caller& caller, std::string_view name);

}  // namespace storhfs
