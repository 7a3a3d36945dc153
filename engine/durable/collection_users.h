#pragma once

#include <sys/types.h>
#include <set>
#include <string>
#include "engine/format/engine_layout.h"
#include "engine/os/directory.h"
#include "engine/os/openers.h"

namespace storhfs {

/// The other processes that use a collection, as far as markers and its open lock file show them. One that
/// has only read documents leaves neither.
struct CollectionUsers {
  Openers openers;

  static CollectionUsers of(const Directory& root, const Site& site);
  [[nodiscard]] bool empty() const { return openers.found != Openers::Found::kSome; }
  /// Such as "pid 12, pid 34".
  [[nodiscard]] std::string text() const;
};

/// Throws EBUSY if the collection has users, whose open files must not be removed.
void require_unused(const Directory& root, const Site& site);

/// Whether a change has outdated what a running application keeps: offsets into files, or the definitions of
/// indexes.
enum class Restart : std::uint8_t { kNeedless, kNeeded };

std::string restart_advice(const Site& site, const CollectionUsers& users);

}  // namespace storhfs
