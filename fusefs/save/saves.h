#pragma once

#include "fusefs/save/directory_saves.h"
#include "fusefs/save/lock_retries.h"
#include "fusefs/scratch/scratch_space.h"

namespace storhfs {

/// The write side of a mount: each directory's write path, and what they share. Thread-safe.
class Saves : Pinned {
 public:
  Saves(Workspace& workspace, const WriteOptions& options, const BackgroundWork& background,
        LockRetries& lock_retries);

  [[nodiscard]] const WriteOptions& options() const { return options_; }
  [[nodiscard]] Refusals& refusals() { return refusals_; }
  [[nodiscard]] Authors& authors() { return authors_; }
  [[nodiscard]] ScratchSpace& scratch() { return scratch_; }
  [[nodiscard]] DraftBudget& draft_budget() { return budget_; }
  [[nodiscard]] LockRetries& lock_retries() { return lock_retries_; }

  /// Keep the result for as long as it is used. One that nobody keeps is dropped once it is idle.
  std::shared_ptr<DirectorySaves> of(const std::string& path);
  /// Null if there is none, and so nothing pending.
  [[nodiscard]] std::shared_ptr<DirectorySaves> find(const std::string& path);
  [[nodiscard]] std::vector<std::shared_ptr<DirectorySaves>> at_and_below(const std::string& path);

  /// Carries out what is pending at `path` and below. Then throws if anything has failed late.
  void sync(const Caller& caller, const std::string& path);
  /// Returns once the store has what was saved so far at `path` and below, and the removals there that fall
  /// due within moments.
  void settle(const Caller& caller, const std::string& path = {});
  /// Makes the mount's history settings the store's, and from now on removes what expires.
  void keep_history();
  /// Puts right what a crash has left. A collection whose lock is busy is seen to in the background.
  void recover();

 private:
  void expire_history();
  void recover(const Caller& caller, const std::string& path);

  Workspace& workspace_;
  const WriteOptions options_;
  BackgroundWork background_;
  LockRetries& lock_retries_;
  Refusals refusals_;
  Authors authors_;
  ScratchSpace scratch_;
  NameLocks names_;
  DraftBudget budget_;
  Mutex mutex_;
  std::map<std::string, std::shared_ptr<DirectorySaves>> directories_ GUARDED_BY(mutex_);
  Sweeper sweeper_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
