#pragma once

#include <string_view>
#include "engine/os/caller.h"

namespace storhfs {

/// Whether the caller is known to want only names, for which the kernel need not build an inode each. It must
/// be known in advance: find reads all names before it asks for any attributes. A wrong answer costs only
/// time.
bool wants_names_only(const Caller& caller);

/// `command_line` has a NUL after each word.
bool is_plain_ls(std::string_view command_line);

}  // namespace storhfs
