#pragma once

#include <map>
#include <string>

#include "engine/os/caller.h"
#include "engine/os/os.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// Files that cannot be removed: `.collection.json`, and a field's. A tool that removes one to create it anew
/// must find it gone, so it is hidden from that tool for a moment. Thread-safe.
class HiddenNames : Pinned {
 public:
  explicit HiddenNames(const Os& os) : os_(os) {}

  /// In the place of the caller's last one.
  void hide(const Caller& caller, std::string file);
  [[nodiscard]] bool hides(const Caller& caller, const std::string& file);
  void show(const std::string& file);

 private:
  struct Hiding {
    std::string file;
    Instant until;
  };

  const Os& os_;
  Mutex mutex_;
  /// Callers without a pid can be told apart only by their user.
  std::map<std::pair<pid_t, uid_t>, Hiding> hidings_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
