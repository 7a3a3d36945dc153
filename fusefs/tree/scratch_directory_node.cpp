#include "fusefs/tree/scratch_directory_node.h"

#include "engine/format/temporary_name.h"
#include "engine/util/path.h"
#include "fusefs/scratch/scratch_file.h"
#include "fusefs/tree/scratch_file_node.h"
#include "fusefs/vfs/listing.h"

namespace storhfs {

std::optional<Entry> lookup_scratch(const Volume& volume, const std::string& path) {
  const auto stat =
      is_temporary_name(base_name(path)) ? std::nullopt : volume.writable().scratch().stat(path);
  if (!stat) return std::nullopt;
  const ScratchEntry entry(volume, path);
  const Attributes attributes = entry.shown(stat);
  const auto node = stat->is_directory() ? std::shared_ptr<Node>(entry.node<ScratchDirectoryNode>())
                                         : entry.node<ScratchFileNode>();
  return Entry{.node = volume.kernel.nodes.remember(node), .attributes = attributes};
}

Attributes ScratchDirectoryNode::attributes() {
  if (const auto directory = successor()) return {directory->attributes().stat};
  return entry_.attributes(entry_.find(O_PATH));
}

Attributes ScratchDirectoryNode::set_attributes(const Caller& caller, const AttributeChange& change,
                                                std::optional<std::uint64_t> size) {
  const auto passing = entry_.pass();
  if (const auto directory = successor()) return directory->set_attributes(caller, change, size);
  return change.empty() ? attributes() : entry_.set_attributes(caller, entry_.find(O_PATH), change, size);
}

Acl ScratchDirectoryNode::acl(AclKind kind) {
  if (const auto directory = successor()) return directory->acl(kind);
  const auto found = entry_.find(O_PATH);
  return found ? ScratchFile(*found).acl(kind) : Acl();
}

Place ScratchDirectoryNode::place_of(std::string_view name) {
  auto passing = entry_.pass();
  if (const auto directory = successor()) {
    Place place = directory->place_of(name);
    place.parent = this;
    return place;
  }
  return {.kind = is_temporary_name(name) ? Place::Kind::kReserved : Place::Kind::kScratch,
          .name = std::string(name),
          .parent = this,
          .scratch_path = join_path(entry_.path(), name),
          .pass = std::move(passing)};
}

std::optional<Entry> ScratchDirectoryNode::lookup(const Caller& caller, std::string_view name) {
  const auto passing = entry_.pass();
  if (const auto directory = successor()) {
    auto entry = directory->lookup(caller, name);
    if (entry) entry->valid_for = Duration::zero();  // No invalidation would reach it here.
    return entry;
  }
  require_scratch_access(volume(), caller, entry_.path(), X_OK);
  return lookup_scratch(volume(), join_path(entry_.path(), name));
}

std::unique_ptr<Handle> ScratchDirectoryNode::open_directory(const Caller& caller, Lister lister) {
  if (const auto directory = successor()) return directory->open_directory(caller, lister);
  require_scratch_access(volume(), caller, entry_.path(), R_OK);
  const auto self = std::static_pointer_cast<ScratchDirectoryNode>(shared_from_this());
  const Identity identity = Identity::of_backing_file(attributes().stat);
  return std::make_unique<NameListing>(
      identity, identity, [self] { return self->volume().writable().scratch().list(self->entry_.path()); });
}

}  // namespace storhfs
