#pragma once

#include <sys/inotify.h>

#include <map>

#include "engine/util/unique_fd.h"
#include "tests/support/files.h"

namespace storhfs::test {

/// The names of the entries, in the directories that are under `top` now, to which one of `events` happens.
class EntryEvents {
 public:
  EntryEvents(const fs::path& top, std::uint32_t events);

  /// Adds one directory, without those below it. The events of all directories keep their order.
  void add(const fs::path& directory, std::uint32_t events);
  /// Those since the last call whose event has all of `flags`.
  [[nodiscard]] Names take(std::uint32_t flags = 0) const;

 private:
  UniqueFd inotify_;
  std::map<int, fs::path> watched_;
};

}  // namespace storhfs::test
