#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/util/pinned.h"

namespace storhfs {

/// A file for the user's editor, in a temporary directory that is closed to everyone else.
class EditedFile : Pinned {
 public:
  explicit EditedFile(const std::string& name);
  /// Removes the directory, unless the file is kept.
  ~EditedFile();

  [[nodiscard]] const std::string& path() const { return path_; }
  void keep() { is_kept_ = true; }

  struct Session {
    std::string text;
    /// Whether the editor ended with an error, as vim does after `:cq`.
    bool was_aborted = false;
  };
  /// Opens `text` in $VISUAL, $EDITOR or vi, and waits.
  [[nodiscard]] Session edit(std::string_view text) const;

 private:
  std::string path_;
  bool is_kept_ = false;
};

}  // namespace storhfs
