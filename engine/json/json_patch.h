#pragma once

#include <string>
#include <string_view>

#include "engine/json/json_path.h"

namespace storhfs {

// Both change one value of JSONC and keep every other byte. They throw ContentError for broken text.

/// `json` takes the place of the value at `path`. Objects that are missing on the way are made, also in the
/// place of null and `[]`. Throws EBADMSG if any other value is in the way.
std::string with_value(std::string_view text, const JsonPath& path, std::string_view json);

/// `path` is not empty. A value that is missing is no error.
std::string without_value(std::string_view text, const JsonPath& path);

}  // namespace storhfs
