#pragma once

#include "engine/util/error.h"
#include "engine/util/unique_fd.h"
#include "tests/support/indexed_store.h"
#include "tests/support/mount.h"

namespace storhfs::test {

/// Three indexed pages. Whatever the test does, the store must verify at the end.
class EditingTest : public MountTest {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Runs a script in the mounted `pages`. $R and $OTHER are pages 0 and 1, $NEW is page 9's name, which is
  /// free. $GOOD and $BAD are files outside with a new version of $R, whole and broken.
  [[nodiscard]] Finished in_pages(const std::string& script) const {
    return run(prelude() + script, mnt / "pages");
  }
  /// The same for a script that must succeed.
  std::string do_in_pages(const std::string& script) const {
    return output_of(prelude() + script, mnt / "pages");
  }
  /// Runs a script whose last command must fail with this errno, and leave `reason` in the daemon's log.
  void expect_refused(const std::string& script, int code, const std::string& reason);
  [[nodiscard]] std::string prelude() const;

  [[nodiscard]] std::string stored(std::uint64_t number) const {
    return read_file(pages.path_of(nth_id(number)));
  }
  [[nodiscard]] bool is_stored(std::uint64_t number) const {
    return fs::exists(pages.path_of(nth_id(number)));
  }
  [[nodiscard]] std::string errors() const { return read_file(mnt / ".storhfs/errors"); }
  /// The bytes of the latest refusal.
  [[nodiscard]] std::string rejected() const;
  /// Saves through the mount with open, write and close. Returns the first errno, or 0.
  static int save(const fs::path& path, std::string_view bytes);
  /// storh's lock, held as by the application.
  [[nodiscard]] UniqueFd hold_lock(const std::string& lock_file = "pages/.storh/write.lock") const;

  const std::string good = page_text(0, 1);
  const std::string bad = std::string(good).replace(good.find("\"k1\","), 5, "\"k1\" ");
};

}  // namespace storhfs::test
