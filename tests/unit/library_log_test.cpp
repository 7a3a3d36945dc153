#include "fusefs/kernel/library_log.h"

#include <fuse_log.h>
#include <gmock/gmock.h>

#include "tests/support/memory_log.h"

namespace storhfs::test {
namespace {

TEST(LibraryLog, AnErrorThatComesInPiecesIsHeldWhole) {
  MemoryLog log;
  LibraryLog library(log.log());
  fuse_log(FUSE_LOG_ERR, "fuse: unknown option(s): `");
  fuse_log(FUSE_LOG_ERR, "%s ", "-o");
  fuse_log(FUSE_LOG_ERR, "%s'\n", "odd");
  fuse_log(FUSE_LOG_ERR, "fuse: giving up\n");
  EXPECT_EQ(library.held_error(), "fuse: unknown option(s): `-o odd'; fuse: giving up");
  EXPECT_EQ(log.text(), "");
}

TEST(LibraryLog, AnErrorAfterTheMountGoesToTheLog) {
  MemoryLog log;
  LibraryLog library(log.log());
  library.pass_errors_on();
  fuse_log(FUSE_LOG_ERR, "fuse: reading device\n");
  EXPECT_THAT(log.text(), testing::HasSubstr("fuse: reading device"));
  EXPECT_EQ(library.held_error(), "");
}

}  // namespace
}  // namespace storhfs::test
