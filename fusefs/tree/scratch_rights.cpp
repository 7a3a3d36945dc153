#include "fusefs/tree/scratch_rights.h"

#include <fcntl.h>

#include "engine/os/access.h"
#include "engine/util/path.h"
#include "fusefs/save/saves.h"
#include "fusefs/scratch/scratch_file.h"

namespace storhfs {
namespace {

std::optional<RecordId> id_in_name(std::string_view name) {
  for (; name.size() >= RecordId::kTextSize; name.remove_prefix(1)) {
    if (const auto id = RecordId::parse(name.substr(0, RecordId::kTextSize))) return id;
  }
  return std::nullopt;
}

}  // namespace

void require_scratch_access(const Volume& volume, const Caller& caller, const std::string& path,
                            unsigned rights) {
  const Directory& root = volume.store.root();
  const auto file = needs_no_check(caller) ? std::nullopt : root.find_file(path, O_PATH);
  if (!file) return;
  const std::string directory = volume.writable().scratch().directory_of(path);
  require_access(caller, root, directory, X_OK);
  const ScratchFile scratch(*file);
  if (const auto origin = scratch.origin()) require_access(caller, root, origin->path, R_OK);
  const Ownership owner = scratch.ownership();
  require_access(caller, owner, rights, join_path(directory, base_name(path)));
  if (owner.uid == caller.uid()) return;
  if (const auto writer = volume.writable().of(directory)->writer.find_current())
    writer->require_read(caller, id_in_name(base_name(path)));
}

}  // namespace storhfs
