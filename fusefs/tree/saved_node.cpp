#include "fusefs/tree/saved_node.h"

namespace storhfs {

Acl SavedNode::acl(AclKind /*kind*/) {
  const DirectorySaves* saves = directory_->find_saves();
  if (const auto change = saves != nullptr && name_ ? saves->overlay.find(*name_) : std::nullopt;
      change && change->attributes.acl)
    return *change->attributes.acl;
  const auto collection = directory_->watched().collection();
  if (!collection) return {};
  const auto file = directory_->store().root().find_file(collection->backing_path(name_), O_PATH);
  // A description without a manifest shows with its directory's mode.
  if (!file && !name_) return directory_->acl(AclKind::kAccess);
  return file ? file->acl() : directory_->acl(AclKind::kDefault);  // A new record will inherit it.
}

void SavedNode::sync(const Caller& caller) {
  if (DirectorySaves* saves = directory_->find_saves()) saves->sync_saves(caller);
}

ContentPtr SavedNode::successor_for(const Caller& caller, const ContentHandle& reader) const {
  ContentPtr current;
  try {
    current = directory_->names().read(caller, name_);
  } catch (const Error& error) {
    if (error.code() != ENOENT && error.code() != EACCES) throw;
    return nullptr;
  }
  const bool is_other = !current->stat().same_bytes(reader.content()->stat());
  return is_other && kernel().handles.readers_of(reader.node()) == 1 ? current : nullptr;
}

}  // namespace storhfs
