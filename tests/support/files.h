#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/os/file_stat.h"
#include "engine/util/pinned.h"

namespace storhfs::test {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

class TempDir : Pinned {
 public:
  TempDir();
  ~TempDir();

  [[nodiscard]] const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& below) const { return path_ / below; }

 private:
  fs::path path_;
};

/// Throws if it cannot be read.
std::string read_file(const fs::path& path);
/// In place; makes the directories above it.
void write_file(const fs::path& path, std::string_view bytes);
/// In the directory's own order, without "." and "..".
Names list_names(const fs::path& directory);
FileStat stat_path(const fs::path& path);
Names split_lines(std::string_view text);

fs::path source_dir();
/// storh's own output, if it lies beside the checkout; else empty.
fs::path reference_dir();

}  // namespace storhfs::test

#define REQUIRE_REFERENCE() \
  if (::storhfs::test::reference_dir().empty()) GTEST_SKIP() << "../shared/reference is not there"
