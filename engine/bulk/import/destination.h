#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include "engine/collection/collection_writer.h"
#include "engine/store/workspace.h"

namespace storhfs {

/// Where records go that a command stores under a collection's name: to that collection, to a partition of
/// it, or to a collection that the first of them makes. Not thread-safe.
class Destination : Pinned {
 public:
  enum class IdOrigin : std::uint8_t { kNew, kGiven };
  using OnMade = std::function<void(const Site&)>;

  /// `engine` is the kind that the user has asked for. Throws if the name is of another, or could not be
  /// shown.
  Destination(Workspace& workspace, std::string path, std::optional<Engine> engine, OnMade on_made);

  /// For a queue, the state that gets the jobs.
  [[nodiscard]] const Site& site() const { return site_; }
  /// An id that was given is sought in all partitions first.
  CollectionWriter& writer_for(const Caller& caller, const RecordId& id, IdOrigin origin);

 private:
  [[nodiscard]] Site partition_of(const RecordId& id) const;
  void make(const Caller& caller, const Site& site);

  Workspace& workspace_;
  Site site_;
  OnMade on_made_;
  /// Empty unless the records go to partitions.
  std::vector<std::pair<Site, std::shared_ptr<Ledger>>> partitions_;
  std::map<std::string, std::unique_ptr<CollectionWriter>> writers_;
};

}  // namespace storhfs
