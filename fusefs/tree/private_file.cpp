#include "fusefs/tree/private_file.h"

#include "engine/os/process.h"
#include "fusefs/drafts/draft_handle.h"

namespace storhfs {

std::shared_ptr<Draft> PrivateFile::own_draft() {
  const Lock lock(mutex_);
  return draft_.lock();
}

std::shared_ptr<Draft> PrivateFile::shown_draft() {
  const Lock lock(mutex_);
  const auto own = draft_.lock();
  return own ? own : found_.creation.lock();
}

std::shared_ptr<Draft> PrivateFile::draft_open_to(const Caller& caller) {
  if (auto own = own_draft()) return own;  // Only a descriptor leads here again.
  auto creation = shown_draft();
  return creation && same_process(creation->opener(), caller.thread()) ? creation : nullptr;
}

void PrivateFile::drop_kernel_attributes() const {
  const NodeId shared = stands_in_for_;
  kernel().invalidations.drop_attributes(shared != NodeId::kNone ? shared : id());
}

Attributes PrivateFile::attributes() {
  if (const auto own = own_draft()) return shown(own->stat());
  if (const auto creation = shown_draft()) return shown(creation->stat(), Duration::zero());
  const Lock lock(mutex_);
  return shown(found_.stat);
}

Acl PrivateFile::acl(AclKind kind) {
  const auto draft = shown_draft();
  const auto chosen = draft ? draft->chosen_acl() : std::nullopt;
  return chosen ? *chosen : RecordFile::acl(kind);
}

/// Throws ENOENT, unless the name has only an unsaved file.
void PrivateFile::find_again() {
  auto found = names().find(name(), presentation());
  if (!found) throw Error(ENOENT, file_name_of(name()) + " is gone");
  found_ = std::move(*found);
  drop_kernel_attributes();
}

std::shared_ptr<Draft> PrivateFile::make_draft() {
  if (!found_.content) found_.stat.set_size(0);
  found_.stat.inode = shown(found_.stat).stat.inode;
  found_.creation.reset();
  auto draft = directory().saves().start_draft(name(), presentation(), std::exchange(found_.content, nullptr),
                                               found_.stat, [weak = weak_from_this()] {
                                                 if (const auto self = weak.lock())
                                                   static_cast<PrivateFile&>(*self).drop_kernel_attributes();
                                               });
  draft_ = draft;
  return draft;
}

std::shared_ptr<Draft> PrivateFile::start_draft(Draft::Opening opening) {
  const NameLocks::Held held = directory().saves().lock_name(name());
  const Lock lock(mutex_);
  if (auto own = draft_.lock()) return own;
  if (opening == Draft::Opening::kAsItIs) {
    // A save, move or removal since the lookup could not tell a draft that did not exist yet.
    if (!found_.content || found_.changes != records().changes()) find_again();
    if (found_.failure) std::rethrow_exception(found_.failure);
  }
  return make_draft();
}

std::unique_ptr<Handle> PrivateFile::handle_on(std::shared_ptr<Draft> draft, const Caller& caller,
                                               int flags) {
  const RecordOrDescription& record = name();
  auto keep_alive = std::make_shared<std::pair<std::shared_ptr<Node>, std::shared_ptr<void>>>(
      shared_from_this(), record ? records().keep_private(*record) : nullptr);
  return std::make_unique<DraftHandle>(std::move(draft), CallerId::of(caller), flags, std::move(keep_alive));
}

std::unique_ptr<Handle> PrivateFile::open_new(const Caller& caller, int flags, std::optional<mode_t> mode) {
  Lock lock(mutex_);
  auto draft = make_draft();
  lock.unlock();
  if (mode) draft->choose_mode(*mode);
  return handle_on(std::move(draft), caller, flags);
}

std::unique_ptr<Handle> PrivateFile::open(const Caller& caller, int flags) {
  names().require_access(caller, name(), rights_to_open(flags) | presentation().rights_to_save());
  if (opens_for_writing(flags))
    return handle_on(
        start_draft((flags & O_TRUNC) != 0 ? Draft::Opening::kTruncated : Draft::Opening::kAsItIs), caller,
        flags);
  if (auto draft = draft_open_to(caller)) return handle_on(std::move(draft), caller, flags);

  const Lock lock(mutex_);
  if (!found_.content && !found_.failure) find_again();
  if (found_.failure) std::rethrow_exception(found_.failure);
  if (!found_.content) throw Error(ENOENT, "the record is not saved yet");
  return reader_of(caller, id(), found_.content);
}

void PrivateFile::renew(const Caller& caller, ContentHandle& reader) {
  const ContentPtr current = successor_for(caller, reader);
  if (!current) return;
  const Lock lock(mutex_);
  found_ = {.stat = current->stat(), .content = current};
  move_on(caller, reader, current);
  drop_kernel_attributes();  // The kernel drops the pages when it sees the new mtime.
}

bool PrivateFile::take_over(Node& fresh) {
  auto* other = dynamic_cast<PrivateFile*>(&fresh);
  if (other == nullptr || &other->names() != &names() || other->presentation() != presentation())
    return false;
  const FoundFile now = other->found();
  const FoundFile then = found();
  return !now.failure && !then.failure && now.stat.same_version(then.stat) &&
         (!now.content || !then.content || has_bytes(then.content, now.content->read_all()));
}

Attributes PrivateFile::set_attributes(const Caller& caller, const AttributeChange& change,
                                       std::optional<std::uint64_t> size) {
  names().require_access(caller, name(), size ? W_OK : F_OK);
  if (const auto draft = size ? draft_open_to(caller) : nullptr; size && draft) {
    draft->truncate(*size);
  } else if (size) {
    // truncate(2): no close will follow.
    const auto once = start_draft(size == 0 ? Draft::Opening::kTruncated : Draft::Opening::kAsItIs);
    once->truncate(*size);
    once->save_written(caller, [] { return true; });
    const Lock lock(mutex_);
    find_again();
  }
  if (change.empty()) return attributes();
  if (const auto draft = shown_draft()) {
    draft->set_attributes(caller, change);
  } else {
    names().set_attributes(caller, name(), change);
    const Lock lock(mutex_);
    found_.stat = change.applied_to(found_.stat);
  }
  return attributes();
}

}  // namespace storhfs
