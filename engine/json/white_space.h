#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/json/jsonc.h"

namespace storhfs {

// These change or compare the white space of valid JSONC. Numbers, strings and comments keep their spelling.

/// A key or an element on each line, and a final newline. Empty if that takes more than 64 MiB, as deep
/// nesting can.
std::optional<std::string> indented(std::string_view text);

/// On one line, without a newline. The text has no comments.
std::string without_white_space(std::string_view text);
/// The same for any text, which loses its comments.
std::string on_one_line(std::string_view text, Dialect dialect);

bool has_comments(std::string_view text);

bool same_but_for_white_space(std::string_view left, std::string_view right);

}  // namespace storhfs
