#pragma once

#include <memory>
#include <optional>

#include "engine/os/file.h"

namespace storhfs {

/// Keeps a file open, with its inode number and its flock, but without one of our few descriptors.
class FilePin {
 public:
  explicit FilePin(File file);
  /// For a file that stays with its owner. It pins nothing if the file cannot be mapped.
  static FilePin beside(const File& file);

 private:
  FilePin() = default;

  std::shared_ptr<void> mapping_;
  std::optional<File> unmappable_;
};

}  // namespace storhfs
