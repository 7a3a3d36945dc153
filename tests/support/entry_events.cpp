#include "tests/support/entry_events.h"

#include <gtest/gtest.h>

#include <array>
#include <cstring>

#include "tests/support/process.h"

namespace storhfs::test {

EntryEvents::EntryEvents(const fs::path& top, std::uint32_t events)
    : inotify_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  for (const std::string& directory : split_lines(output_of("find " + word(top) + " -type d")))
    add(directory, events);
}

void EntryEvents::add(const fs::path& directory, std::uint32_t events) {
  watched_[::inotify_add_watch(inotify_.get(), directory.c_str(), events)] = directory;
  EXPECT_FALSE(watched_.contains(-1));
}

Names EntryEvents::take(std::uint32_t flags) const {
  Names paths;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = ::read(inotify_.get(), buffer.data(), buffer.size())) > 0;) {
    inotify_event event{};
    for (const char* at = buffer.data(); at < buffer.data() + size; at += sizeof event + event.len) {
      std::memcpy(&event, at, sizeof event);
      if (event.len > 0 && (event.mask & flags) == flags)
        paths.push_back(watched_.at(event.wd) / (at + sizeof event));
    }
  }
  return paths;
}

}  // namespace storhfs::test
