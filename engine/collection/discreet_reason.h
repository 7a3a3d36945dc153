#pragma once

#include "engine/os/caller.h"
#include "engine/os/directory.h"

namespace storhfs {

/// Without a line and column, and without what it quotes of files that the caller may not read.
std::string reason_for(const Caller& caller, const Directory& root, const Error& error);

}  // namespace storhfs
