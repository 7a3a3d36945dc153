#pragma once

#include <string>

namespace storhfs {

/// Drops a UTF-8 byte-order mark and converts UTF-16 that has one, since storh reads neither. Anything else
/// is returned as it is. Throws ContentError.
std::string to_plain_utf8(std::string bytes);

}  // namespace storhfs
