#pragma once

#include "engine/durable/durable_tree.h"
#include "engine/os/caller.h"
#include "engine/snapshot/directory_mirror.h"

namespace storhfs {

/// A root's snapshots, each a root of its own in the state directory. Any number of processes may use them.
class Snapshots {
 public:
  Snapshots(DurableTree& tree, FreezerMaker make_freezer)
      : tree_(&tree), make_freezer_(std::move(make_freezer)) {}

  /// From the root; without a name, the directory that holds them all.
  static std::string path_of(std::string_view name = {});
  /// When the snapshot with this root was taken.
  static WallTime time_of(const Directory& root);
  /// Call it before adding a file to the root, which would move that time.
  static void keep_time_taken(const Directory& root);
  /// Sorted.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool has(std::string_view name) const;

  /// It appears whole and durable, or not at all.
  void take(const Caller& caller, const std::string& title, Sharing sharing) const;
  /// The same with links, and faster, in the place of the snapshot `old_name`. That one is gone whatever
  /// happens.
  [[nodiscard]] AddedDocuments renew(const Caller& caller, const std::string& old_name,
                                     const std::string& title) const;
  void rename(const Caller& caller, const std::string& name, const std::string& title) const;
  void drop(const Caller& caller, const std::string& name) const;
  /// Removes what a crash has left, unless someone is at work here.
  void sweep() const;

 private:
  /// Under a lock that keeps others from taking our unfinished work for a crash's.
  void locked(const Caller& caller, FunctionRef<void(const Directory&)> work) const;

  void make(const Caller& caller, const Directory& all, const std::string& title, Predecessor* predecessor,
            Sharing sharing) const;
  /// Returns the temporary name that the snapshot has now.
  [[nodiscard]] std::string retire(const Directory& all, const std::string& name) const;

  DurableTree* tree_;
  FreezerMaker make_freezer_;
};

}  // namespace storhfs
