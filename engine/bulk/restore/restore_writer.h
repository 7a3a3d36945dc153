#pragma once

#include <deque>
#include <set>

#include "engine/bulk/restore/restore_plan.h"
#include "engine/store/directory_writer.h"

namespace storhfs {

/// The store that a restore writes to: through a mount's write paths, or by itself.
class RestoreTarget : Pinned {
 public:
  RestoreTarget() = default;
  virtual ~RestoreTarget() = default;

  [[nodiscard]] virtual Store& store() = 0;
  [[nodiscard]] virtual DirectoryWriter& writer(const std::string& path) = 0;
  /// Has the store take all that is pending or unfinished at `path` and below.
  virtual void settle(const Caller& caller, const std::string& path) = 0;
  /// Under the directory's lock, before these records are written.
  virtual void make_way(const Caller& /*holder*/, const std::string& /*path*/,
                        const std::vector<RecordId>& /*ids*/) {}
  /// These records of the directory may have changed, or the directory itself.
  virtual void announce(const std::string& /*path*/, const std::vector<RecordId>& /*ids*/) {}
  /// May throw as a task's step does, until all changes show.
  virtual void await_readers(const Caller& /*caller*/) {}
};

/// Carries out a plan, in steps that each keep the application waiting only briefly.
class RestoreWriter : Pinned {
 public:
  enum class Setting : std::uint8_t {
    kLive,
    /// Nobody waits for the lock or reads an index, so batches are large and indexes are built last.
    kNewRoot,
  };
  struct Counts {
    std::uint64_t added = 0;
    std::uint64_t changed = 0;
    std::uint64_t removed = 0;
  };
  /// What a step could not do. The restore goes on.
  struct Remarks {
    std::vector<RestoreProblem> problems;
    std::vector<RestoreProblem> warnings;
  };

  RestoreWriter(const Caller& caller, RestoreTarget& target, const RestoreSource& source,
                const RestoreRequest& request, const RestorePlan& plan, Setting setting);

  [[nodiscard]] bool is_done() const { return steps_.empty(); }
  /// After LockBusy or EINTR it can be called again.
  Remarks step(const Caller& caller);
  [[nodiscard]] const Counts& counts() const { return counts_; }
  [[nodiscard]] const Operation& operation() const { return *operation_; }

 private:
  enum class Work : std::uint8_t { kPrepare, kRemove, kWrite, kDescribe, kDissolve };
  struct Step {
    Work work;
    const DirectoryPlan* directory;
    /// Of its removals or writes.
    std::size_t done = 0;
  };

  [[nodiscard]] const Directory& root() const { return target_.store().root(); }
  void make_directory(const Caller& caller, const std::string& path, const Ownership& copied);
  [[nodiscard]] AttributeChange attributes_of_new(const RecordImage& copy) const;
  void describe(const Caller& caller, const DirectoryPlan& directory, const Description& description);
  void prepare(const Caller& caller, const DirectoryPlan& directory);
  [[nodiscard]] std::vector<Mutation> next_mutations(const Step& step) const;
  void commit(const Caller& caller, Step& step, Remarks& remarks);
  void dissolve(const Caller& caller, const DirectoryPlan& directory, Remarks& remarks);
  void finish() const;

  RestoreTarget& target_;
  const RestoreSource& source_;
  const RestoreRequest& request_;
  Setting setting_;
  OperationPtr operation_;
  /// Whether what is new gets the owner and group of its copy.
  bool keeps_owners_;
  std::deque<Step> steps_;
  /// Those that it restores.
  std::set<std::string> queues_;
  std::size_t batch_size_;
  /// When we last let go of a lock.
  Instant released_;
  Counts counts_;
};

}  // namespace storhfs
