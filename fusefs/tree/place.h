#pragma once

#include "fusefs/tree/volume.h"

namespace storhfs {

class DirectoryNode;
class WritableDirectory;

/// What a name in a directory stands for, whether or not anything has that name yet.
struct Place {
  enum class Kind : std::uint8_t {
    kSaved,         ///< A record or `.collection.json`: what is written there is a save.
    kSubdirectory,  ///< A directory of the store.
    kScratch,       ///< Anything else.
    kReserved,      ///< Taken by the mount or by the engine.
  };

  Kind kind;
  std::string name;
  WritableDirectory* parent;
  /// The same as `parent`; null inside a scratch directory.
  DirectoryNode* directory = nullptr;
  SavedName saved_name;
  std::string scratch_path;
  /// Of a record.
  Presentation presentation;
  /// Inside a scratch directory: it stays one while this is held.
  std::shared_ptr<void> pass;
  /// For the target of a link, or of a rename with RENAME_NOREPLACE.
  bool must_be_free = false;
};

}  // namespace storhfs
