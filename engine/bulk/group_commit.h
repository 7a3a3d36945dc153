#pragma once

#include <condition_variable>
#include <deque>

#include "engine/bulk/limits.h"
#include "engine/store/directory_writer.h"

namespace storhfs {

/// Lets saves of documents that come at the same time share one commit, and so its syncs. Saves that come
/// during a commit queue up. The first of them then leads the next commit, for all. A writer who is alone
/// never waits. Thread-safe.
///
/// If a group's commit fails before it has changed anything, each save is committed again by itself. A
/// unique value that one save gives up stays taken for the rest of its group, since a power cut could keep
/// the second change and lose the first. Logs and queues form no groups: one that crossed the end of a
/// segment could be stored in part.
class GroupCommit : Pinned {
 public:
  /// `patience` is how long a save waits in the queue, and a leader for storh's lock. Each keeps its thread
  /// meanwhile.
  explicit GroupCommit(DirectoryWriter& writer, Duration patience = bulk_limits::kPatience)
      : writer_(writer), patience_(patience) {}

  /// As DirectoryWriter::commit(). Two calls at one time are never for the same record.
  [[nodiscard]] Outcome commit(const Caller& caller, const Mutation& mutation);
  [[nodiscard]] std::size_t queued();

 private:
  struct Member {
    enum class Stage : std::uint8_t {
      kQueued,
      kLeading,
      kTaken,     ///< Into the leader's group.
      kServed,    ///< It has its outcome.
      kOnItsOwn,  ///< Nothing was changed for it, and it must commit by itself.
    };

    const Mutation& mutation;
    Stage stage = Stage::kQueued;
    Outcome outcome;
    std::condition_variable moved;
  };
  void wait_in_queue(Lock& lock, Member& member) REQUIRES(mutex_);
  std::vector<Member*> gather(Lock& lock) REQUIRES(mutex_);
  Outcome lead(const Caller& caller, const Mutation& own, const std::vector<Member*>& followers);
  void end_commit(Instant began, const std::vector<Member*>& followers, Member::Stage result);

  DirectoryWriter& writer_;
  const Duration patience_;
  Mutex mutex_;
  std::size_t committing_ GUARDED_BY(mutex_) = 0;
  std::deque<Member*> queue_ GUARDED_BY(mutex_);
  // How many others were saving during the last commit, and until when they are expected back.
  std::size_t expected_ GUARDED_BY(mutex_) = 0;
  Instant expected_until_ GUARDED_BY(mutex_);
  std::condition_variable all_came_;
};

}  // namespace storhfs
