#pragma once

#include <set>
#include <string>

#include "engine/format/engine_layout.h"
#include "engine/os/caller.h"
#include "engine/store/fresh_collections.h"

namespace storhfs {

/// A collection's first record brings a `.collection.json`, and a queue's description brings its states. A
/// tool that copies a tree goes on to make these, and cp fails if they exist. So in a fresh collection each
/// can be made once. The kernel lets such a call through only if its lookup finds nothing. Thread-safe.
class UnmadeNames : Pinned {
 public:
  /// Whether this lookup, in the directory of `site`, is for making such a name.
  [[nodiscard]] bool is_to_be_made(const Caller& caller, FreshCollections& fresh, const Site& site,
                                   std::string_view name);
  void made(std::string state);

 private:
  [[nodiscard]] bool is_made(std::string_view state);

  Mutex mutex_;
  std::set<std::string, std::less<>> made_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
