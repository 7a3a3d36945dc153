#pragma once

#include "fusefs/save/editor.h"

namespace storhfs {

/// The editors of a mount, by directory. They last as long as the mount, because what is pending must
/// outlive a directory that the kernel forgets. Thread-safe.
class Editors : Pinned {
 public:
  explicit Editors(const EditorServices& services) : services_(services) {}

  Editor& of(const std::string& path);
  /// Null if nothing was ever changed there.
  [[nodiscard]] Editor* find(const std::string& path);

  /// Carries out what is pending at `path` and below. Then throws if anything has failed late.
  void sync(const Caller& caller, const std::string& path);
  /// Returns once the store has what was saved so far, and the removals that fall due within moments.
  void settle(const Caller& caller);
  /// Puts right what a crash has left. A collection whose lock is busy is seen to in the background.
  void recover();

 private:
  std::vector<Editor*> at_and_below(const std::string& path);
  void recover(const std::string& path, Duration patience);

  EditorServices services_;
  std::mutex mutex_;
  std::map<std::string, Editor> editors_;  // Guarded by mutex_.
};

}  // namespace storhfs
