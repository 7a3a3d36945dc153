#include "fusefs/tree/record_file.h"

namespace storhfs {

Acl RecordFile::acl(AclKind /*kind*/) {
  const DirectorySaves* saves = directory().find_saves();
  if (const auto change = saves != nullptr && name_ ? saves->overlay.find(*name_) : std::nullopt;
      change && change->attributes.acl)
    return *change->attributes.acl;
  const auto collection = directory().watched().collection();
  if (!collection) return {};
  const auto file = directory().store().root().find_file(collection->backing_path(name_), O_PATH);
  // A description without a manifest shows with its directory's mode.
  if (!file && !name_) return directory().acl(AclKind::kAccess);
  return file ? file->acl() : directory().acl(AclKind::kDefault);  // A new record will inherit it.
}

void RecordFile::sync(const Caller& caller) {
  if (DirectorySaves* saves = directory().find_saves()) saves->sync_saves(caller);
}

void RecordFile::note_read(const Caller& caller, const ContentHandle& reader) const {
  if (Saves* saves = directory().volume().saves; saves != nullptr && name_)
    saves->authors().holdings.opened(CallerId::of(caller),
                                     directory().file_version(*name_, presentation_, reader.version()));
}

std::unique_ptr<Handle> RecordFile::reader_of(const Caller& caller, NodeId node, ContentPtr content) const {
  auto reader = std::make_unique<ContentHandle>(node, std::move(content));
  note_read(caller, *reader);
  Saves* saves = directory().volume().saves;
  if (saves == nullptr) return reader;
  Holdings& holdings = saves->authors().holdings;
  reader->after_reply([&holdings] { holdings.file_open(); });
  // A description's node is private, so we see its reads. rsync opens the file that it replaces, and reads
  // nothing.
  if (!name_)
    reader->at_read([&holdings, opener = CallerId::of(caller),
                     version = FileVersion::of(HoldKeys::of_description(directory().watched().path()),
                                               {reader->version()})] { holdings.opened(opener, version); });
  return reader;
}

void RecordFile::move_on(const Caller& caller, const ContentHandle& reader, ContentPtr content) const {
  reader.version()->replace(std::move(content));
  note_read(caller, reader);
}

ContentPtr RecordFile::successor_for(const Caller& caller, const ContentHandle& reader) const {
  ContentPtr current;
  try {
    current = names().read(caller, name_, presentation_);
  } catch (const Error& error) {
    if (error.code() != ENOENT && error.code() != EACCES) throw;
    return nullptr;
  }
  const bool is_other = !current->stat().same_bytes(reader.content()->stat());
  return is_other && kernel().handles.readers_of(reader.node()) == 1 ? current : nullptr;
}

}  // namespace storhfs
