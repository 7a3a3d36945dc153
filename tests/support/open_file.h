#pragma once

#include <fcntl.h>

#include "tests/support/files.h"

namespace storhfs::test {

/// A descriptor whose calls return their errno, or 0. A process that the test starts meanwhile inherits it
/// for a moment, and so flushes it.
class OpenFile : Pinned {
 public:
  /// Throws if it cannot be opened.
  OpenFile(const fs::path& path, int flags);
  ~OpenFile();

  [[nodiscard]] int fd() const { return fd_; }
  /// All of it, from the start. Throws if it cannot be read.
  [[nodiscard]] std::string read() const;
  [[nodiscard]] FileStat stat() const;

  [[nodiscard]] int write(std::string_view bytes) const;
  [[nodiscard]] int truncate(std::size_t size) const;
  /// Truncates, and writes from the start.
  [[nodiscard]] int rewrite(std::string_view bytes) const;
  [[nodiscard]] int sync() const;
  [[nodiscard]] int flock(int operation) const;
  [[nodiscard]] int close();

 private:
  int fd_;
};

/// The errno of rename(2), or 0.
int rename_errno(const fs::path& from, const fs::path& to);
/// The errno of an fsync of a directory, or 0.
int sync_errno(const fs::path& directory);

}  // namespace storhfs::test
