#pragma once

#include "tests/support/editing.h"

namespace storhfs::test {

/// A mounted store with all that a backup must carry: indexes, a schema, a log, a partitioned log, a queue
/// with jobs in each state, an empty collection, a plain directory, and a queue whose name starts with a dot.
class WholeStoreTest : public EditingTest {
 protected:
  void SetUp() override;

  /// Runs a script in the work directory, with storhfs and storhfs-backup on the PATH. $R and $OTHER are the
  /// names of pages 0 and 1.
  [[nodiscard]] Finished attempt(const std::string& script) const;
  std::string shell(const std::string& script) const;
  /// The store at `copy`, which `copy_mount` shows, must be sound and the same as ours, also to storh.
  void expect_same_store(const fs::path& copy, const fs::path& copy_mount) const;

  static constexpr std::uint64_t kPages = 12;
};

}  // namespace storhfs::test
