#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>

#include "engine/bulk/bulk_target.h"

namespace storhfs {

/// Where records go that a command stores under a collection's name: to that collection, to a partition of
/// it, or to a collection that the first of them makes. Not thread-safe.
class Destination : Pinned {
 public:
  enum class IdOrigin : std::uint8_t { kNew, kGiven };
  using OnMade = std::function<void(const Site&)>;

  /// `engine` is the kind that the user has asked for. Throws if the name is of another, or could not be
  /// shown.
  Destination(BulkTarget& target, std::string path, std::optional<Engine> engine, OperationPtr operation,
              OnMade on_made);

  [[nodiscard]] BulkTarget& target() const { return target_; }
  [[nodiscard]] const OperationPtr& operation() const { return operation_; }
  /// For a queue, the state that gets the jobs.
  [[nodiscard]] const Site& site() const { return site_; }
  /// An id that was given is sought in all partitions first.
  /// It makes the directory a collection if need be.
  std::string directory_for(const Caller& caller, const RecordId& id, IdOrigin origin);
  /// Those that there are so far.
  [[nodiscard]] std::vector<Site> sites() const;

 private:
  [[nodiscard]] Site partition_of(const RecordId& id) const;
  void make(const Caller& caller, const Site& site);

  BulkTarget& target_;
  OperationPtr operation_;
  Site site_;
  OnMade on_made_;
  /// Empty unless the records go to partitions.
  std::vector<std::pair<Site, std::shared_ptr<Ledger>>> partitions_;
  std::set<std::string> known_;
};

}  // namespace storhfs
