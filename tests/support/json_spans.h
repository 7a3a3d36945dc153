#pragma once

#include <string_view>

#include "engine/json/json_tree.h"

namespace storhfs::test {

/// Throws std::logic_error unless the spans in the tree of `text` are in order, have no byte to spare, and
/// each parses again to the same key or value. Throws ContentError if `text` is no JSON.
void check_json_spans(std::string_view text, Dialect dialect);

}  // namespace storhfs::test
