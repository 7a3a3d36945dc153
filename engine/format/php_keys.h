#pragma once

#include <string_view>

namespace storhfs {

/// PHP turns such a key into an integer.
bool spells_an_integer(std::string_view key);
/// PHP sorts two such keys by their values, and not as text.
bool spells_a_number(std::string_view key);

}  // namespace storhfs
