#pragma once

#include <string>
#include <string_view>

#include "engine/json/scalar.h"

namespace storhfs {

/// A JSON string spelt as storh spells it. `text` is valid UTF-8.
std::string quote_json(std::string_view text);

}  // namespace storhfs
