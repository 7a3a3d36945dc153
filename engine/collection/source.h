#pragma once

#include "engine/os/access.h"
#include "engine/util/log.h"

#include <vector>

namespace storhfs {

/// A root whose collections are read: the live store, or a snapshot of it.
class Source : Pinned {
 public:
  /// `origin` is the live store's root, if this is a snapshot.
  Source(const Directory& root, Log& log, const Directory* origin = nullptr)
      : root_(root), log_(log), is_local_(root.on_local_filesystem()), guarding_roots_{&root} {
    if (origin != nullptr) guarding_roots_.push_back(origin);
  }

  [[nodiscard]] const Directory& root() const { return root_; }
  [[nodiscard]] Os& os() const { return root_.os(); }
  [[nodiscard]] Log& log() const { return log_; }
  [[nodiscard]] bool is_local() const { return is_local_; }

  /// The trees whose permissions count: a snapshot shows nobody what the store now denies them.
  [[nodiscard]] const std::vector<const Directory*>& guarding_roots() const { return guarding_roots_; }
  void require_access(const Caller& caller, const std::string& path, unsigned rights) const {
    for (const Directory* root : guarding_roots_) storhfs::require_access(caller, *root, path, rights);
  }

 private:
  const Directory& root_;
  Log& log_;
  bool is_local_;
  std::vector<const Directory*> guarding_roots_;
};

}  // namespace storhfs
