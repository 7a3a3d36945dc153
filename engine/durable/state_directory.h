#pragma once

#include "engine/durable/durable_tree.h"
#include "engine/os/file_lock.h"

namespace storhfs {

/// `ROOT/.storhfs/`, where storhfs keeps what is its own. It appears with the first write.
class StateDirectory {
 public:
  static constexpr std::string_view kName = ".storhfs";
  static constexpr int kFormat = 1;

  explicit StateDirectory(DurableTree& tree) : tree_(&tree) {}

  /// From the root.
  static std::string path_of(std::string_view name);
  /// A file name that stands for a directory of the store.
  static std::string key_for(std::string_view store_path);

  /// Throws if a later release wrote the state.
  void require_known_format() const;

  // Both make what is missing.
  [[nodiscard]] Directory directory(std::string_view below) const;
  [[nodiscard]] File file(std::string_view below, const Ownership& owner, std::string_view first_bytes) const;

  /// The lock on a file in here, which is made if need be.
  [[nodiscard]] LockPtr lock(const Caller& caller, std::string_view below) const;

  /// Shuts out everyone who may not write to a directory with this ownership.
  static Ownership writers_only(Ownership owner);

 private:
  DurableTree* tree_;
};

}  // namespace storhfs
