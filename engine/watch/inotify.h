#pragma once

#include <optional>
#include <string_view>

#include "engine/os/file.h"
#include "engine/watch/watch_event.h"

namespace storhfs {

enum class WatchDescriptor : int {};
enum class Interest : std::uint8_t { kEverything, kEntriesOnly };

class Inotify {
 public:
  struct Event {
    WatchDescriptor watch;
    WatchEvent::Kind kind;
    std::string_view name;
    bool is_directory;
  };

  Inotify();

  [[nodiscard]] int fd() const { return fd_.get(); }

  /// The same file gives the same descriptor.
  [[nodiscard]] WatchDescriptor add(const File& file, Interest interest) const;
  void remove(WatchDescriptor watch) const;

  /// Visits the events that are queued now, without waiting. False if the kernel dropped some.
  [[nodiscard]] bool read(FunctionRef<void(const Event&)> visit) const;

 private:
  UniqueFd fd_;
};

}  // namespace storhfs
