#include "fusefs/control/backup_manifest_file.h"

#include "fusefs/vfs/generated_file.h"

namespace storhfs {

void keep_manifest(const Directory& snapshot, std::string_view text, const Ownership& rights) {
  const WallTime mtime = snapshot.stat().mtime;
  const File file = snapshot.create_file(std::string(kManifestName));
  file.write_at(0, text);
  // Failing that, it stays the daemon's alone.
  unless_it_fails_with({EACCES}, [&] { rights.give_to(file, 0); });
  snapshot.apply({.mtime = mtime});
}

std::optional<Entry> lookup_manifest(DirectoryNode& top, const Caller& /*caller*/, std::string_view name) {
  ContentPtr content = Content::at(top.store().root(), std::string(name));
  if (!content) return std::nullopt;
  return top.volume().kernel.steady.entry_of(
      std::make_shared<GeneratedFile>(top.identity().child(name), std::move(content)));
}

}  // namespace storhfs
