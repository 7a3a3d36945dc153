#pragma once

#include "engine/format/description.h"
#include "tests/support/process.h"

namespace storhfs::test {

/// A command that runs PHP `code` with the real storh loaded and `$root` set. Under root it runs as the owner
/// of `root`.
std::string storh_command(const fs::path& root, const std::string& code);
std::string storh_class(Engine engine);
std::string run_storh(const fs::path& root, const std::string& code);

}  // namespace storhfs::test

#define REQUIRE_STORH() \
  if (::storhfs::test::environment("STORH_SRC").empty()) GTEST_SKIP() << "STORH_SRC names no storh checkout"
