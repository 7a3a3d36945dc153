#include "fusefs/tree/saved_node.h"

namespace storhfs {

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
