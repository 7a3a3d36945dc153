#include "fusefs/tree/record_file.h"

#include "fusefs/vfs/content_handle.h"

namespace storhfs {

void SavedNode::sync(const Caller& caller) {
  if (Editor* editor = directory_->find_editor()) {
    editor->flush(caller, false);
    editor->report_late_failure();
  }
}

Attributes SharedRecordFile::set_attributes(const Caller& caller, const AttributeChange& change,
                                            std::optional<std::uint64_t> size) {
  RecordNodes& records = directory().records();
  if (size || records.is_pending(version_.id)) records.retry_privately(caller, node_, version_.id);
  directory().saves().require_access(caller, saved_name(), F_OK);
  directory().editor().set_attributes(caller, saved_name(), change);
  return shown(change.applied_to(version_.stat));
}

std::unique_ptr<Handle> SharedRecordFile::open(const Caller& caller, int flags) {
  RecordNodes& records = directory().records();
  if (opens_for_writing(flags)) records.retry_privately(caller, node_, version_.id);
  const auto collection = records.is_pending(version_.id) ? nullptr : directory().watched().collection();
  if (collection) collection->require_access(caller, version_.id, R_OK);
  auto content = collection ? collection->hold(version_.id) : nullptr;
  if (!content || !records.still_shows(node_, version_, content->stat())) {
    // Opened again through /proc/self/fd, there is no name to look up, and the retry comes here as well.
    content = records.is_retry(caller, node_, version_.id)
                  ? directory().context().handles.content_open_on(node_)
                  : nullptr;
    if (!content) records.retry_privately(caller, node_, version_.id);
  }
  directory().context().first_pages.offer(node_, content);
  return std::make_unique<ContentHandle>(node_, std::move(content));
}

std::string SharedRecordFile::read_unopened(const Caller& /*caller*/, std::uint64_t offset,
                                            std::uint64_t size) {
  const auto collection = directory().watched().collection();
  // Its thread might outlive a snapshot.
  if (collection && offset == 0 && !directory().store().is_snapshot())
    directory().context().read_ahead.note_read(node_, version_, directory().identity(), collection);
  const auto content = collection ? collection->hold(version_.id) : nullptr;
  if (content && directory().records().still_shows(node_, version_, content->stat()))
    return content->read(offset, size);
  directory().records().invalidate(version_.id);
  throw Error(ESTALE, version_.id.file_name() + " was replaced");
}

std::shared_ptr<Draft> PrivateFile::draft() {
  const std::scoped_lock lock(mutex_);
  return draft_;
}

std::shared_ptr<Draft> PrivateFile::start_draft(bool from_nothing) {
  Editor& editor = directory().editor();
  const std::scoped_lock lock(mutex_);
  if (draft_) return draft_;
  if (failure_ && !from_nothing) std::rethrow_exception(failure_);
  return draft_ = std::make_shared<Draft>(editor, saved_name(), content_, stat_);
}

bool PrivateFile::being_written() {
  const auto current = draft();
  return current && current->under_way();
}

Attributes PrivateFile::attributes() {
  const std::scoped_lock lock(mutex_);
  return shown(draft_ ? draft_->stat() : stat_);
}

Attributes PrivateFile::set_attributes(const Caller& caller, const AttributeChange& change,
                                       std::optional<std::uint64_t> size) {
  directory().saves().require_access(caller, saved_name(), F_OK);
  if (size && !draft()) {
    // truncate(2): no close will follow.
    const auto handle = open(caller, O_WRONLY | (size == 0 ? O_TRUNC : 0));
    draft()->truncate(*size);
    handle->flush(caller);
  } else if (size) {
    draft()->truncate(*size);
  }
  if (const auto current = draft()) {
    if (!change.empty()) current->set_attributes(caller, change);
  } else {
    directory().editor().set_attributes(caller, saved_name(), change);
    const std::scoped_lock lock(mutex_);
    stat_ = change.applied_to(stat_);
  }
  return attributes();
}

std::unique_ptr<Handle> PrivateFile::open_draft(const Caller& caller, int flags) {
  const bool truncates = (flags & O_TRUNC) != 0;
  const auto current = start_draft(truncates);
  const SavedName& record = saved_name();
  auto handle = std::make_unique<DraftHandle>(
      current, caller.thread(), flags, record ? directory().records().keep_contested(*record) : nullptr);
  if (truncates) current->truncate(0, true);
  return handle;
}

std::unique_ptr<Handle> PrivateFile::open_new(const Caller& caller, int flags, ContentPtr replaced) {
  {
    const std::scoped_lock lock(mutex_);
    content_ = std::move(replaced);
    creator_ = caller.thread();
  }
  return open_draft(caller, flags | O_TRUNC);
}

std::unique_ptr<Handle> PrivateFile::open(const Caller& caller, int flags) {
  const unsigned reads = (flags & O_ACCMODE) != O_WRONLY ? R_OK : 0;
  std::unique_lock lock(mutex_);
  const bool drafted = draft_ != nullptr;
  const pid_t creator = creator_;
  lock.unlock();
  // Others find a new record's node by its name, but may not read a draft.
  if (reads != 0 && creator >= 0 && !same_process(creator, caller.thread())) {
    throw Error(being_written() ? ENOENT : ESTALE, "the record is not saved yet");
  }
  if (opens_for_writing(flags) || drafted) {
    directory().saves().require_access(caller, saved_name(), reads | (opens_for_writing(flags) ? W_OK : 0));
    return open_draft(caller, flags);
  }
  directory().saves().require_access(caller, saved_name(), R_OK);
  lock.lock();
  if (failure_) std::rethrow_exception(failure_);
  return std::make_unique<ContentHandle>(id(), content_);
}

}  // namespace storhfs
