#pragma once

#include <string>
#include <string_view>

namespace storhfs {

/// A name for a file that is not finished. storh takes `*.jsonc` for a record, and may sweep `.*.tmp` by pid
/// or by an mtime that a restore has set long ago; it leaves these alone.
std::string temporary_name();
bool is_temporary_name(std::string_view name);

}  // namespace storhfs
