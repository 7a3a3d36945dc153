#include "engine/os/directory.h"

#include <gmock/gmock.h>

#include "engine/format/detection.h"
#include "engine/os/content.h"
#include "tests/support/process.h"

namespace storhfs::test {
namespace {

TEST(Directory, NoPathLeadsOutside) {
  const TempDir work;
  write_file(work / "secret/file", "x");
  fs::create_directory(work / "root");
  fs::create_directory_symlink(work / "secret", work / "root/link");
  fs::create_symlink(work / "secret/file", work / "root/file");
  Os os;
  const Directory root = Directory::open_root(os, work / "root");
  EXPECT_FALSE(root.find_file("file"));
  EXPECT_FALSE(root.find_file("link/file"));
  EXPECT_FALSE(root.stat_of("link/file"));
  EXPECT_FALSE(root.list("link", [](std::string_view, EntryType) {}));
  EXPECT_EQ(errno_of([&] { std::ignore = root.find_file("../secret/file"); }), EXDEV);
}

TEST(Content, NeverMixesVersionsOfAFileRewrittenInPlace) {
  const TempDir work;
  write_file(work / "small", "old");
  write_file(work / "large", std::string(1U << 20U, 'a'));
  Os os;
  const Directory root = Directory::open_root(os, work.path());
  const auto small = Content::of(root.open_file("small", O_RDONLY));
  const auto large = Content::of(root.open_file("large", O_RDONLY));
  write_file(work / "small", "newer");
  write_file(work / "large", std::string(2U << 20U, 'b'));
  EXPECT_EQ(small->read_all(), "old");
  EXPECT_EQ(errno_of([&] { std::ignore = large->read(0, 10); }), EIO);
}

TEST(Directory, GivesTheTrueTimeOfABackdatedFileByItsBareName) {
  const TempDir work;
  write_file(work / "file", "x");
  Os os;
  const Directory root = Directory::open_root(os, work.path());
  const WallTime time{std::chrono::seconds(1'800'000'000)};
  root.open_file("file", O_RDONLY).apply({.mtime = time, .backdates = true});
  EXPECT_EQ(root.stat_of("file").value_or(FileStat()).mtime, time);
}

TEST(Engines, AreToldApartByTheirFiles) {
  const TempDir work;
  output_of(R"(mkdir -p queue/.storh log/{.storh,segments} fresh/.storh copied/data/AB plain/data/photos
               touch queue/queue.log log/manifest.jsonc plain/manifest.jsonc plain/data/ab
               touch copied/data/AB/018bcfe5-6800-7000-8000-AB5dba6274da.jsonc; mkdir -p parent/data/db)",
            work.path());
  Os os;
  const Directory root = Directory::open_root(os, work.path());
  EXPECT_EQ(detect_engine(root, "queue"), Engine::kQueue);
  EXPECT_EQ(detect_engine(root, "log"), Engine::kLog);
  EXPECT_EQ(detect_engine(root, "fresh"), Engine::kDocuments);
  EXPECT_EQ(detect_engine(root, "copied"), Engine::kDocuments);
  EXPECT_EQ(detect_engine(root, "plain"), std::nullopt);
  EXPECT_EQ(detect_engine(root, "parent"), std::nullopt);
}

}  // namespace
}  // namespace storhfs::test
