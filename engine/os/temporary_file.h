#pragma once

#include "engine/os/directory.h"
#include "engine/util/pinned.h"

namespace storhfs {

/// $TMPDIR, or /tmp.
std::string temporary_directory();
/// An unlinked file there. `purpose` names it in errors.
File make_temporary_file(Os& os, std::string purpose);

/// A private directory there, which goes with this object.
class TemporaryDirectory : Pinned {
 public:
  explicit TemporaryDirectory(Os& os);
  ~TemporaryDirectory();

  /// Absolute.
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Directory& directory() const { return directory_; }

 private:
  std::string path_;
  Directory directory_;
};

}  // namespace storhfs
