#include "fusefs/save/draft.h"

#include <fmt/core.h>

namespace storhfs {
namespace {

bool is_unfinished(const Error& error) {
  const auto* content = dynamic_cast<const ContentError*>(&error);
  return content != nullptr && content->unfinished();
}

}  // namespace

Draft::Draft(Editor& editor, const SavedName& saved_name, ContentPtr base, const FileStat& stat)
    : editor_(editor), saved_name_(saved_name), base_(std::move(base)), stat_(stat) {}

FileStat Draft::stat() const {
  const std::scoped_lock lock(stat_mutex_);
  return stat_;
}

bool Draft::under_way() const {
  const std::scoped_lock lock(stat_mutex_);
  return handles_ > 0 && !settled_;
}

void Draft::opened() {
  const std::scoped_lock lock(stat_mutex_);
  ++handles_;
}

void Draft::closed() {
  if (const std::scoped_lock lock(stat_mutex_); --handles_ > 0) return;
  const std::scoped_lock lock(mutex_);
  try {
    if (!dirty_ || failure_ || abandoned_) return;
    try {
      editor_.check(saved_name_, bytes());
    } catch (const ContentError& error) {
      refuse(error);
      return;
    }
    refuse(Error(EIO, "still open for writing when the mount ended"));
  } catch (const std::exception& error) {
    editor_.services().store.log().warn(error.what());
  }
}

std::string& Draft::bytes() {
  if (!bytes_) {
    if (base_) editor_.require_size(base_->stat().size);
    bytes_ = base_ ? base_->read_all() : std::string();
  }
  return *bytes_;
}

void Draft::changed() {
  dirty_ = true;
  chosen_.mtime.reset();
  if (!doomed_) failure_ = nullptr;
  const std::uint64_t size = bytes().size();
  const std::scoped_lock lock(stat_mutex_);
  stat_.set_size(size);
  stat_.mtime = stat_.ctime = editor_.services().store.os().wall_time();
}

/// A draft has one entry among the refusals, for its latest bytes.
void Draft::refuse(const Error& error) {
  const std::string earlier =
      std::exchange(refusal_, editor_.refuse(saved_name_, bytes_.value_or(""), chosen_, error, base_));
  if (!earlier.empty()) editor_.services().refusals.remove(earlier);
  const std::scoped_lock lock(stat_mutex_);
  settled_ = true;
}

/// Only inside a catch block.
void Draft::fail_for_good(const Error& error) {
  doomed_ = true;
  failure_ = std::current_exception();
  refuse(error);
  throw;
}

std::string Draft::read(std::uint64_t offset, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  if (!bytes_ && base_) return base_->read(offset, size);
  return offset < bytes().size() ? bytes().substr(offset, size) : std::string();
}

void Draft::write(std::optional<std::uint64_t> offset_unless_appending, std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  const bool was_doomed = doomed_;
  try {
    std::string& text = this->bytes();
    const std::uint64_t offset = offset_unless_appending.value_or(text.size());
    only_grows_ = only_grows_ && offset == text.size();
    editor_.require_size(offset + bytes.size());
    text.resize(std::max<std::uint64_t>(text.size(), offset + bytes.size()));
    text.replace(offset, bytes.size(), bytes);
    written_ = true;
    changed();
    if (!was_doomed && only_grows_ && !abandoned_) check_early(bytes);
  } catch (const Error& error) {
    if (!was_doomed) fail_for_good(error);
  }
  if (!was_doomed) return;
  unreported_ = true;  // A writer that goes on regardless gets its bytes kept at the close.
  std::rethrow_exception(failure_);
}

void Draft::check_early(std::string_view written) {
  // After a full buffer more is coming, and a writer that is stopped now would not hand it over.
  if (written.size() % 4096 == 0) return;
  // Each check reads it all, so their total is kept in proportion to the size.
  constexpr std::uint64_t kFreeBytes = std::uint64_t{1} << 20U;
  const bool may_be_last = written.ends_with("}\n") || written.ends_with('}');
  if (bytes_checked_ > kFreeBytes + ((may_be_last ? 4 : 1) * bytes().size())) return;
  bytes_checked_ += bytes().size();
  try {
    editor_.check(saved_name_, bytes());
  } catch (const ContentError& error) {
    if (!error.unfinished()) throw;
  }
}

void Draft::truncate(std::uint64_t size, bool at_open) {
  const std::scoped_lock lock(mutex_);
  if (size == 0) {
    bytes_.emplace();
    only_grows_ = true;
    doomed_ = unreported_ = false;
    bytes_checked_ = 0;
    refusal_.clear();  // What follows is another save, and the earlier refusal stands.
  }
  try {
    editor_.require_size(size);
    if (size > 0 && size == bytes().size()) return;
    only_grows_ = only_grows_ && size <= bytes().size();
    bytes().resize(size);
  } catch (const Error& error) {
    fail_for_good(error);
  }
  written_ = !at_open;
  changed();
}

void Draft::set_attributes(const Caller& caller, AttributeChange change) {
  const std::scoped_lock lock(mutex_);
  // Tools that copy a file chown it to whoever they think owns it already.
  const FileStat shown = stat();
  if (change.uid == shown.uid) change.uid.reset();
  if (change.gid == shown.gid) change.gid.reset();
  if (dirty_) {
    chosen_.add(change);
  } else {
    editor_.set_attributes(caller, saved_name_, change);
  }
  const std::scoped_lock stat_lock(stat_mutex_);
  stat_ = change.applied_to(stat_);
}

bool Draft::worth_saving_at_close() {
  const std::scoped_lock lock(mutex_);
  return written_ || doomed_;
}

void Draft::save(const Caller& caller, FunctionRef<bool()> final) {
  const std::scoped_lock lock(mutex_);
  if (doomed_) {
    try {
      std::rethrow_exception(failure_);
    } catch (const Error& error) {
      if (std::exchange(unreported_, false)) refuse(error);
      throw;
    }
  }
  if (!dirty_ || abandoned_) return;
  try {
    editor_.save(caller, saved_name_, bytes(), chosen_, {Editor::When::kAsConfigured, base_ != nullptr});
  } catch (const Error& error) {
    if (is_unfinished(error) && !final()) return;
    if (!std::exchange(failure_, std::current_exception())) refuse(error);
    throw;
  }
  if (!refusal_.empty()) editor_.services().refusals.remove(std::exchange(refusal_, {}));
  base_ = std::make_shared<Content>(stat(), bytes());
  dirty_ = false;
  failure_ = nullptr;
  chosen_ = {};
  const std::scoped_lock stat_lock(stat_mutex_);
  settled_ = true;
}

void Draft::sync(const Caller& caller) {
  save(caller, [] { return true; });
  editor_.flush(caller, false);
  editor_.report_late_failure();
}

DraftHandle::DraftHandle(std::shared_ptr<Draft> draft, pid_t opener, int flags,
                         std::shared_ptr<void> keep_alive)
    : draft_(std::move(draft)),
      opener_(opener),
      appends_((flags & O_APPEND) != 0),
      keep_alive_(std::move(keep_alive)) {
  draft_->opened();
}

void DraftHandle::write(std::uint64_t offset, std::string_view bytes) {
  draft_->write(appends_ ? std::nullopt : std::optional(offset), bytes);
}

void DraftHandle::flush(const Caller& caller) {
  // Each child of a shell closes the file too, when only a part is written.
  if (draft_->worth_saving_at_close())
    draft_->save(caller, [&] { return same_process(opener_, caller.thread()); });
}

bool same_process(pid_t left, pid_t right) {
  return left == right || ::access(fmt::format("/proc/{}/task/{}", left, right).c_str(), F_OK) == 0;
}

}  // namespace storhfs
