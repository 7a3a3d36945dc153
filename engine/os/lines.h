#pragma once

#include <cstdint>
#include <string_view>
#include "engine/os/file.h"
#include "engine/os/limits.h"

namespace storhfs {

/// Visits the lines of `file` from `offset` on, without their newlines, and returns the offset after the last
/// newline. What follows that is visited too, as not `whole`. Throws EFBIG at a line past
/// os_limits::kLongestLine.
std::uint64_t scan_lines(const File& file, std::uint64_t offset,
                         FunctionRef<void(std::string_view line, bool whole)> visit);

/// The same for callers that want what follows the last newline either as a line, or not at all.
std::uint64_t for_each_line(const File& file, std::uint64_t offset, bool with_tail,
                            FunctionRef<void(std::string_view)> visit);

}  // namespace storhfs
