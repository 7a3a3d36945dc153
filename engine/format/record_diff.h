#pragma once

#include "engine/json/json_diff.h"

namespace storhfs {

/// The fields that differ between two record files. A missing record counts as one without fields. Empty if
/// one of them is corrupt.
std::optional<std::vector<FieldChange>> diff_records(std::optional<std::string_view> before,
                                                     std::optional<std::string_view> after);
/// Whether both have the same fields and values. Corrupt ones must have the same bytes.
bool same_record(std::string_view left, std::string_view right);
/// Whether `later` has one of the values that the change from `before` to `after` brought.
bool keeps_part_of_change(std::string_view before, std::string_view after, std::string_view later);

/// A field as people name it: `address.city` for the path `data`, `address`, `city`.
std::string field_name(const FieldPath& path);
/// For a message: the first few names, and how many more there are.
std::string field_names(const std::vector<FieldPath>& paths);
std::vector<FieldPath> paths_of(const std::vector<FieldChange>& changes);

}  // namespace storhfs
