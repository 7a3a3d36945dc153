#pragma once

#include <map>

#include "tests/support/dice.h"
#include "tests/support/files.h"

namespace storhfs::test {

/// Whether the filesystem of this directory has POSIX ACLs.
bool has_acls(const fs::path& directory);

/// Everything in a store but storhfs's own directory, by relative path. The first is ".".
Names store_paths(const fs::path& root);

/// Gives each of `paths` a random owner and group among root, www-data, users 2001 and 2002, and groups 3001
/// and 3002. One in `odds` gets a random mode and maybe ACLs, and the rest are open to all. An owner always
/// has every right, since they could take it anyway.
void deal_rights(Dice& dice, const fs::path& root, const Names& paths, std::uint64_t odds);

enum class Aspect : std::uint8_t {
  kBytes,   ///< Which files and directories there are, and what they hold.
  kRights,  ///< Owners, modes and ACLs.
  kTimes,   ///< The files' mtimes.
};

/// One aspect of a store, by path, without the locks and markers that come and go.
struct StoreState {
  Aspect aspect;
  std::map<std::string, std::string> values;
};
StoreState store_state(const fs::path& root, Aspect aspect);
/// The paths that differ, a line each. One that comes or goes counts only as a change of bytes.
std::string changes_between(const StoreState& before, const StoreState& after);

}  // namespace storhfs::test

#define REQUIRE_ACLS(directory) \
  if (!::storhfs::test::has_acls(directory)) GTEST_SKIP() << "needs setfacl, and a filesystem with ACLs"
