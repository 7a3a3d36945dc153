#pragma once

#include "tests/support/editing.h"

namespace storhfs::test {

/// www-data, who owns the store and runs the application when the tests run as root.
inline constexpr unsigned kApplicationUid = 33;

/// For set-up only: a later chown would hide a file that storhfs gave the wrong owner.
void hand_to_application(const fs::path& root);
/// The mount's arguments for an application that uses the mount too.
std::string open_to_application();

/// The store is the application's, and storhfs runs as root. Without root, all is one user's.
class ApplicationTest : public EditingTest {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Adds to the store before it is handed over.
  virtual void fill_store() {}
};

/// The same, for tests that need the real storh.
class StorhTest : public ApplicationTest {
 protected:
  void SetUp() override;
};

}  // namespace storhfs::test
