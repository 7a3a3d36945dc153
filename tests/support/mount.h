#pragma once

#include <gmock/gmock.h>

#include <memory>

#include "tests/support/outside_writer.h"
#include "tests/support/process.h"

namespace storhfs::test {

bool is_mounted(const fs::path& path);

/// A real mount with its daemon in the foreground. When it ends the daemon must exit with 0, having logged
/// no warning that the test did not expect.
class Mount : Pinned {
 public:
  /// `launcher` goes before the command, such as "setpriv …".
  Mount(const fs::path& root, fs::path mount_point, const std::string& arguments = "",
        const std::string& launcher = "");
  ~Mount();

  [[nodiscard]] const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& below) const { return path_ / below; }
  Process& daemon() { return daemon_; }

  /// Requires a warning with this text in it, and excuses all such.
  void expect_warning(const std::string& text) { expected_warnings_.push_back(text); }
  /// kill -9, and unmount.
  void crash();

  /// A value in `.storhfs/stats`, by JSON pointer. An object's numbers are added up.
  [[nodiscard]] std::uint64_t counter(const std::string& pointer) const;
  [[nodiscard]] std::string watch_mode() const;

 private:
  void check_log(const Finished& outcome) const;

  fs::path path_;
  Process daemon_;
  Names expected_warnings_;
  bool crashed_ = false;
};

/// A store with the collection `pages`, and a place to mount it. Skips where there is no FUSE.
class MountTest : public testing::Test {
 protected:
  void SetUp() override;

  Mount& mount(const std::string& arguments = "") { return mount_with("", arguments); }
  Mount& mount_with(const std::string& launcher, const std::string& arguments);
  Mount& mounted() { return *mount_; }
  void unmount() { mount_.reset(); }
  [[nodiscard]] fs::path shown(const RecordId& id) const { return mnt / "pages" / id.file_name(); }

  TempDir work;
  fs::path root = work / "root";
  fs::path mnt = work / "mnt";
  OutsideWriter pages{root / "pages"};

 private:
  std::unique_ptr<Mount> mount_;
};

/// The start of a command that runs as an ordinary user.
std::string as_user(unsigned uid, const std::string& groups = "");

}  // namespace storhfs::test

#define REQUIRE_ROOT() \
  if (::geteuid() != 0) GTEST_SKIP() << "needs root"
