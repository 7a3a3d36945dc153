#include "fusefs/tree/shared_record_file.h"

#include "engine/os/file_lock.h"
#include "fusefs/tree/private_file.h"

namespace storhfs {

Attributes SharedRecordFile::attributes() {
  const auto writer = records().stand_in(node_);
  if (!writer) return shown(version_.stat);
  // Readers go by the node's size, so a draft shows only while there are none.
  return shown(kernel().handles.readers_of(node_) == 0 ? writer->attributes().stat : version_.stat,
               Duration::zero());
}

void SharedRecordFile::send_back(const Caller& caller) const {
  if (!records().take_retry(caller, node_, version_.id))
    records().retry_privately(caller, node_, version_.id);
}

std::shared_ptr<PrivateFile> SharedRecordFile::make_stand_in() const {
  auto file = names().private_file(name(), presentation());
  if (!file) throw Error(ENOENT, version_.id.file_name() + " is gone");
  file->stand_in_for(node_);
  return file;
}

Attributes SharedRecordFile::set_attributes(const Caller& caller, const AttributeChange& change,
                                            std::optional<std::uint64_t> size) {
  const auto writer = records().stand_in(node_);
  if (size || (!writer && records().is_pending(version_.id))) {
    // Only a new size needs a file of the caller's own, and the kernel never retries an fchmod.
    if (size) send_back(caller);
    try {
      (writer ? writer : make_stand_in())->set_attributes(caller, change, size);
    } catch (const LockBusy&) {
      // The request will start again, and the kernel has no second retry.
      if (size) records().expect_retry(caller, node_, version_.id);
      throw;
    }
    return attributes();
  }
  if (writer) {
    writer->set_attributes(caller, change, size);
    return attributes();
  }
  names().require_access(caller, name(), F_OK);
  names().set_attributes(caller, name(), change);
  return shown(change.applied_to(version_.stat));
}

ContentPtr SharedRecordFile::content_for_descriptor(const Caller& caller) const {
  if (auto open = kernel().handles.content_open_on(node_)) return open;
  ContentPtr current = names().read(caller, name(), presentation());
  if (kernel().handles.readers_of(node_) > 1) throw Error(ESTALE, version_.id.file_name() + " was replaced");
  records().restate(node_, version_.id, current->stat());
  return current;
}

std::unique_ptr<Handle> SharedRecordFile::open(const Caller& caller, int flags) {
  if (opens_for_writing(flags)) {
    send_back(caller);
    const auto writer = make_stand_in();
    auto handle = writer->open(caller, flags);
    records().set_stand_in(node_, writer);
    records().invalidate(version_.id);  // Nobody else is to get this node by its name.
    kernel().invalidations.drop_attributes(node_);
    return handle;
  }
  const bool is_usual = !records().is_pending(version_.id) && !records().stand_in(node_);
  const auto collection = is_usual ? directory().watched().collection() : nullptr;
  if (collection) collection->require_access(caller, version_.id, R_OK);
  auto content = collection ? records().content_of(node_, version_, presentation(), *collection) : nullptr;
  if (!content) {
    send_back(caller);
    names().require_access(caller, name(), R_OK);
    content = content_for_descriptor(caller);
  }
  kernel().first_pages.offer(node_, content);
  return reader_of(caller, node_, std::move(content));
}

void SharedRecordFile::renew(const Caller& caller, ContentHandle& reader) {
  const ContentPtr current = successor_for(caller, reader);
  if (!current) return;
  move_on(caller, reader, current);
  records().restate(node_, version_.id, current->stat());
}

std::string SharedRecordFile::read_unopened(const Caller& /*caller*/, std::uint64_t offset,
                                            std::uint64_t size) {
  const auto collection = directory().watched().collection();
  if (ReadAhead* ahead = directory().volume().caches.read_ahead;
      ahead != nullptr && collection && offset == 0 && presentation().is_as_stored())
    ahead->note_read(node_, version_, directory().identity(), collection);
  if (const auto content =
          collection ? records().content_of(node_, version_, presentation(), *collection) : nullptr)
    return content->read(offset, size);
  records().invalidate(version_.id);
  throw Error(ESTALE, version_.id.file_name() + " was replaced");
}

}  // namespace storhfs
