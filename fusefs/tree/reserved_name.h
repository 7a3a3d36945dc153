#pragma once

#include "fusefs/vfs/node.h"

#include <functional>
#include <vector>

namespace storhfs {

class DirectoryNode;

/// A name that the mount gives a meaning of its own.
struct ReservedName {
  enum class Scope : std::uint8_t { kEverywhere, kRoot, kTopOfSnapshot };

  std::string_view name;
  Scope scope = Scope::kEverywhere;
  /// Empty for a name that is only kept free.
  std::function<std::optional<Entry>(DirectoryNode& directory, const Caller& caller, std::string_view name)>
      lookup;
};

using ReservedNames = std::vector<ReservedName>;

}  // namespace storhfs
