#include "fusefs/save/draft_handle.h"

#include "engine/os/process.h"

namespace storhfs {

DraftHandle::DraftHandle(std::shared_ptr<Draft> draft, pid_t opener, int flags,
                         std::shared_ptr<void> keep_alive)
    : draft_(std::move(draft)), opener_(opener), flags_(flags), keep_alive_(std::move(keep_alive)) {
  draft_->open(opener, (flags & O_TRUNC) != 0 ? Draft::Opening::kTruncated : Draft::Opening::kAsItIs);
}

void DraftHandle::write(const Caller& caller, std::uint64_t offset, std::string_view bytes) {
  draft_->write(caller.thread(), (flags_ & O_APPEND) != 0 ? std::nullopt : std::optional(offset), bytes);
}

bool DraftHandle::truncate(std::uint64_t size) {
  draft_->truncate(size);
  return true;
}

/// Each child of a shell closes the file too, when only a part is written. So only the opener's close is
/// final.
void DraftHandle::flush(const Caller& caller, LockOwner closer) {
  Lock lock(mutex_);
  if (!first_closer_) first_closer_ = closer;
  const bool closed_first = first_closer_ == closer;
  lock.unlock();
  // Without a pid, the opener is taken to be whoever closed first. A shell does so before it starts a child.
  const auto is_final = [&] { return opener_ == 0 ? closed_first : same_process(opener_, caller.thread()); };
  // Half of a field's text looks whole. So it waits for the opener's close, if that is still to come.
  if (draft_->presentation().is_field() && draft_->state() == Draft::State::kEdited && opener_ != 0 &&
      !is_final() && has_open(opener_, draft_->stat().inode))
    return;
  draft_->save_written(caller, is_final);
}

void DraftHandle::before_unlock(const Caller& caller) {
  draft_->save_written(caller, [] { return false; });
}

}  // namespace storhfs
