#pragma once

#include "tests/support/whole_store.h"

namespace storhfs::test {

enum class Reach : std::uint8_t { kLocal, kRemote };
std::ostream& operator<<(std::ostream& out, Reach reach);

/// Backs up the whole store to `disk/dest`, as a directory or through a stand-in for ssh.
class BackupTest : public WholeStoreTest, public testing::WithParamInterface<Reach> {
 protected:
  void SetUp() override;

  /// Runs a script in which $DEST names the backup, and $RSH has the flag that reaches it. rsync is a
  /// stand-in that notes its arguments in `calls`. With $DIE_AFTER set, it copies records with that option,
  /// and then kills the backup.
  [[nodiscard]] Finished with_dest(const std::string& script) const;
  [[nodiscard]] Finished back_up(const std::string& flags = "", const std::string& rsync_options = "") const {
    return with_dest("storhfs-backup " + flags + " mnt $DEST $RSH " + rsync_options);
  }
  /// Into a new `restored`.
  [[nodiscard]] Finished restore(const std::string& flags = "") const {
    return with_dest("rm -rf restored; storhfs restore $DEST restored $RSH " + flags);
  }
  /// Every file that a mount of the store shows, with its rights and bytes; the order of the log and of the
  /// pending jobs; and the same as storh reads it.
  [[nodiscard]] std::string contents_of(const fs::path& store) const;
  void expect_restores_exactly() const;

  const fs::path dest = work / "disk/dest";
};

/// For EXPECT_THAT of a Finished.
testing::Matcher<Finished> ends_with(int status, const std::string& says = "");

}  // namespace storhfs::test
