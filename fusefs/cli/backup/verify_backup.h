#pragma once

#include "fusefs/cli/arguments.h"

namespace storhfs {

/// A store has its records in files of storh's, which no copy of a mount has.
bool is_backup(const std::string& path);
/// `storhfs verify` of one. Returns the exit status.
int verify_backup(const Arguments& arguments);

}  // namespace storhfs
