#pragma once

#include "fusefs/drafts/draft.h"
#include "fusefs/vfs/node.h"

namespace storhfs {

/// An open file on a draft.
class DraftHandle final : public Handle {
 public:
  /// `flags` are open's.
  DraftHandle(std::shared_ptr<Draft> draft, CallerId opener, int flags,
              std::shared_ptr<void> keep_alive = nullptr);
  ~DraftHandle() override { draft_->close(); }

  std::string read(std::uint64_t offset, std::uint64_t size) override {
    return draft_->read(opener_, offset, size);
  }
  void write(const Caller& caller, std::uint64_t offset, std::string_view bytes) override;
  bool truncate(std::uint64_t size) override;
  void flush(const Caller& caller, LockOwner closer) override;
  void sync(const Caller& caller) override { draft_->sync(caller); }
  void sync_written(const Caller& caller) override { draft_->sync_if_whole(caller); }
  void before_unlock(const Caller& caller) override;
  void after_lock(const Caller& caller) override { draft_->renew(caller); }

 private:
  std::shared_ptr<Draft> draft_;
  CallerId opener_;
  int flags_;
  std::shared_ptr<void> keep_alive_;
  Mutex mutex_;
  std::optional<LockOwner> first_closer_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
