#include "fusefs/control/backup_notes.h"

#include "fusefs/control/omissions.h"
#include "fusefs/vfs/generated_file.h"

namespace storhfs {

Entry backup_notes(DirectoryNode& top, const Caller& caller, std::string_view name) {
  Store& snapshot = top.store();
  std::string text = snapshot.has_acls() ? "acls\n" : "";
  for (const std::string& line : omission_lines(caller, snapshot, snapshot.omissions()))
    text += "left-out " + line + '\n';
  auto content = std::make_shared<Content>(made_up_stat(snapshot.os(), S_IFREG | 0444), std::move(text));
  return uncached_entry(top.volume().kernel.nodes,
                        std::make_shared<GeneratedFile>(top.identity().child(name), std::move(content)));
}

}  // namespace storhfs
