#pragma once

#include <optional>
#include <string_view>

#include "fusefs/vfs/node.h"

namespace storhfs {

class DirectoryNode;

/// A name that the mount gives a meaning of its own.
struct ReservedName {
  std::string_view name;
  bool only_at_root = false;
  std::optional<Entry> (*lookup)(DirectoryNode& directory, const Caller& caller,
                                 std::string_view name) = nullptr;
};

/// Null if `name` is not reserved in `directory`.
const ReservedName* find_reserved_name(const DirectoryNode& directory, std::string_view name);

}  // namespace storhfs
