#pragma once

#include <map>

#include "engine/json/json_diff.h"

namespace storhfs {

struct MergedJson {
  std::string text;
  /// The fields that both sides changed, each in its own way. They have the edit's value.
  std::vector<FieldPath> overlaps;
};

enum class MergeSide : std::uint8_t { kEdited, kCurrent };
/// For fields in which the edit and the current text differ: whose value the result is to have.
using ChosenSides = std::map<FieldPath, MergeSide>;

/// Patches `current` with what `edited` has changed of `base`. Objects merge key by key, and an array is one
/// value. Comments, white space and the order of keys merge in the same way as values, so a byte that neither
/// side changed stays. With `edited` the older text and `base` the newer, this takes a change back. Throws
/// ContentError.
MergedJson merge_json(std::string_view base, std::string_view edited, std::string_view current,
                      const ChosenSides& chosen = {});

}  // namespace storhfs
