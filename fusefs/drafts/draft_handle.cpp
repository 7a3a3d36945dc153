#include "fusefs/drafts/draft_handle.h"

#include "engine/os/process.h"

namespace storhfs {

DraftHandle::DraftHandle(std::shared_ptr<Draft> draft, CallerId opener, int flags,
                         std::shared_ptr<void> keep_alive)
    : draft_(std::move(draft)), opener_(opener), flags_(flags), keep_alive_(std::move(keep_alive)) {
  draft_->open(opener, flags);
}

void DraftHandle::write(const Caller& caller, std::uint64_t offset, std::string_view bytes) {
  draft_->write(CallerId::of(caller), (flags_ & O_APPEND) != 0 ? std::nullopt : std::optional(offset), bytes);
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
  const auto is_final = [&] {
    return opener_.thread == 0 ? closed_first : same_process(opener_.thread, caller.thread());
  };
  // A text that may be half written waits for the opener's close, if that is still to come.
  if (!draft_->presentation().shows_its_end() && draft_->state() == Draft::State::kEdited &&
      opener_.thread != 0 && !is_final() && has_open(opener_.thread, draft_->stat().inode))
    return;
  draft_->save_written(caller, is_final);
  if ((flags_ & O_DSYNC) != 0 && draft_->state() == Draft::State::kClean) draft_->sync(caller);
}

void DraftHandle::before_unlock(const Caller& caller) {
  draft_->save_written(caller, [] { return false; });
}

}  // namespace storhfs
