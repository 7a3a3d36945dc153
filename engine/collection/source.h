#pragma once

#include "engine/durable/frozen_time.h"
#include "engine/os/caller.h"
#include "engine/os/content.h"
#include "engine/os/directory.h"
#include "engine/util/log.h"

namespace storhfs {

/// A root whose collections are read: the live store, or a snapshot of it.
class Source : Pinned {
 public:
  /// `origin` is the live store's root, if this is a snapshot.
  Source(const Directory& root, Log& log, const Directory* origin = nullptr)
      : root_(root),
        log_(log),
        origin_(origin),
        is_local_(root.on_local_filesystem()),
        frozen_(origin != nullptr ? FrozenTime::of(root) : std::nullopt) {}

  [[nodiscard]] const Directory& root() const { return root_; }
  [[nodiscard]] Os& os() const { return root_.os(); }
  [[nodiscard]] Log& log() const { return log_; }
  [[nodiscard]] bool is_local() const { return is_local_; }
  [[nodiscard]] bool is_snapshot() const { return origin_ != nullptr; }
  [[nodiscard]] const Directory& live_root() const { return origin_ != nullptr ? *origin_ : root_; }

  /// A snapshot shows nobody what the store now denies them, or last denied them.
  void require_access(const Caller& caller, const std::string& path, unsigned rights) const;
  /// Null if there is none. Throws EIO if a snapshot's file is no longer what it was.
  [[nodiscard]] ContentPtr document_at(const std::string& path) const;

 private:
  const Directory& root_;
  Log& log_;
  const Directory* origin_;
  bool is_local_;
  std::optional<FrozenTime> frozen_;
};

}  // namespace storhfs
