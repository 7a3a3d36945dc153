#pragma once

#include "engine/snapshot/directory_mirror.h"
#include "engine/snapshot/freezer.h"
#include "engine/store/workspace.h"

namespace storhfs {

/// Copies a whole root as it is at one instant: nearly all of it while the application goes on, and the rest
/// under the locks of all its collections.
class TreeCopy : Pinned {
 public:
  /// `target` is empty.
  TreeCopy(Workspace& workspace, const Directory& target, const Caller& caller)
      : workspace_(workspace), target_(target), caller_(caller) {}

  void run();

 private:
  struct Branch {
    std::optional<Engine> engine;
    DirectoryMirror mirror;
    std::unique_ptr<Freezer> freezer;
    bool has_data_directory = false;
    std::map<std::string, std::unique_ptr<Branch>> below;
  };

  /// Brings the branches in line with the store's directories. Returns whether its collections are others.
  bool survey(Branch& branch, const std::string& path);
  void for_each(Branch& branch, const std::string& path,
                FunctionRef<void(Branch&, const std::string& path)> visit);
  void catch_up();
  /// False if it could not have all locks at once, soon enough.
  bool freeze(unsigned attempt);

  Workspace& workspace_;
  const Directory& target_;
  const Caller& caller_;
  Branch top_{.mirror = {workspace_.root(), target_, ""}};
  std::string contended_;
};

}  // namespace storhfs
