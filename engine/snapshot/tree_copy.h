#pragma once

#include "engine/durable/durable_tree.h"
#include "engine/snapshot/directory_mirror.h"

namespace storhfs {

/// Copies a whole root as it is at one instant: nearly all of it while the application goes on, and the rest
/// under the locks of all its collections.
///
/// It hard-links everything without a lock, and repeats that for the directories whose mtime has moved,
/// until a pass is short. One more pass follows under the locks. If one of those is busy for long, it
/// releases all and starts again with that one, so it cannot deadlock with the application.
class TreeCopy : Pinned {
 public:
  /// `target` is empty. `predecessor` may be null.
  TreeCopy(DurableTree& tree, FreezerMaker make_freezer, const Directory& target, const Caller& caller,
           Predecessor* predecessor, Sharing sharing)
      : tree_(tree),
        make_freezer_(std::move(make_freezer)),
        target_(target),
        caller_(caller),
        predecessor_(predecessor),
        sharing_(sharing) {}

  void run();

 private:
  struct Branch {
    std::optional<Engine> engine;
    DirectoryMirror mirror;
    std::unique_ptr<Freezer> freezer;
    bool settled = true;  ///< As in Occupants.
    std::map<std::string, std::unique_ptr<Branch>> below;
  };

  /// Brings the branches in line with the store's directories. Returns whether its collections are others.
  bool survey(Branch& branch, const std::string& path);
  void for_each(Branch& branch, const std::string& path,
                FunctionRef<void(Branch&, const std::string& path)> visit);
  void catch_up();
  /// The one whose lock was busy last comes first.
  std::vector<Site> collections();
  /// False if it could not have all locks at once, soon enough.
  bool freeze(unsigned attempt);

  DurableTree& tree_;
  FreezerMaker make_freezer_;
  const Directory& target_;
  const Caller& caller_;
  Predecessor* predecessor_;
  Sharing sharing_;
  Branch top_{.mirror = {tree_.root(), target_, "", predecessor_, sharing_}};
  std::string contended_;
};

}  // namespace storhfs
