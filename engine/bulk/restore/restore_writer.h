#pragma once

#include <deque>
#include <set>

#include "engine/bulk/bulk_writer.h"
#include "engine/bulk/restore/restore_plan.h"

namespace storhfs {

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

  RestoreWriter(const Caller& caller, BulkTarget& target, const RestoreSource& source,
                const RestoreRequest& request, const RestorePlan& plan, Setting setting);

  [[nodiscard]] bool is_done() const { return steps_.empty(); }
  /// After LockBusy or EINTR it can be called again.
  Remarks step(const Caller& caller);
  [[nodiscard]] const Counts& counts() const { return counts_; }
  [[nodiscard]] const Operation& operation() const { return *operation_; }

 private:
  enum class Work : std::uint8_t { kPrepare, kRemove, kWrite, kDescribe, kDissolve };
  enum class Hidden : std::uint8_t { kOuter, kBuckets };
  struct Step {
    Work work;
    const DirectoryPlan* directory;
    /// Of its removals or writes.
    std::size_t done = 0;
  };

  [[nodiscard]] const Directory& root() const { return target_.root(); }
  [[nodiscard]] AttributeChange attributes_of_new(const Caller& caller, const Ownership& copied,
                                                  gid_t usual) const;
  [[nodiscard]] gid_t group_of(const DirectoryPlan& directory) const;
  void describe(const Caller& caller, const DirectoryPlan& directory, const Description& description);
  [[nodiscard]] AttributeChange closing_for(const Caller& caller, const std::string& path,
                                            const Ownership& copied) const;
  void close(const std::string& path, const AttributeChange& closing) const;
  void prepare(const Caller& caller, const DirectoryPlan& directory);
  void make_hidden_directories(const Caller& caller, const DirectoryPlan& directory, Hidden which);
  [[nodiscard]] Mutation restore_fields(const RestoreSource::Record& record, CollectionWriter& engine) const;
  void fill_batch(const Caller& caller, const Step& step, BulkWriter& batch);
  void commit(const Caller& caller, Step& step, Remarks& remarks);
  void dissolve(const Caller& caller, const DirectoryPlan& directory, Remarks& remarks);
  void finish() const;

  BulkTarget& target_;
  const RestoreSource& source_;
  const RestoreRequest& request_;
  Setting setting_;
  OperationPtr operation_;
  /// Whether what is new gets the owner and group of its copy.
  bool keeps_owners_;
  bool adopts_store_id_;
  std::deque<Step> steps_;
  /// Those that it restores.
  std::set<std::string> queues_;
  /// Of the first step.
  std::optional<BulkWriter> batch_;
  AfterRefusal after_refusal_ = AfterRefusal::kGoOn;
  Counts counts_;
};

}  // namespace storhfs
