#include "fusefs/views/record_file.h"

#include "fusefs/core/content_handle.h"

namespace storhfs {

Attributes SharedRecordFile::attributes() {
  return {directory_->identity().child(version_.id).applied_to(version_.stat), kUntilInvalidated};
}

std::unique_ptr<Handle> SharedRecordFile::open(const Caller& caller, int /*flags*/) {
  const auto collection = directory_->folder().collection();
  if (collection) collection->require_read(caller, version_.id, R_OK);
  auto content = collection ? collection->open(version_.id) : nullptr;
  if (!content || !content->stat().same_version(version_.stat)) {
    // Opened again through /proc/self/fd, there is no name to look up, and the retry comes here as well.
    RecordNodes& records = directory_->records();
    content = records.is_retry(caller, node_, version_.id)
                  ? directory_->context().handles.content_open_on(node_)
                  : nullptr;
    if (!content) records.retry_privately(caller, node_, version_.id);
  }
  return std::make_unique<ContentHandle>(node_, std::move(content));
}

Attributes PrivateRecordFile::attributes() {
  return {directory_->identity().child(record_).applied_to(content_->stat()), kUntilInvalidated};
}

std::unique_ptr<Handle> PrivateRecordFile::open(const Caller& caller, int /*flags*/) {
  if (const auto collection = directory_->folder().collection())
    collection->require_read(caller, record_, R_OK);
  return std::make_unique<ContentHandle>(id(), content_);
}

}  // namespace storhfs
