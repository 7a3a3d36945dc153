#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/query/datum.h"

namespace storhfs {

/// One for each of `fields`. Throws ContentError if storh could not read the record.
std::vector<Datum> read_data(std::string_view text, const RecordId& id, std::span<const std::string> fields);
/// The names of all its top-level fields. Throws in the same way.
std::vector<std::string> read_field_names(std::string_view text, const RecordId& id);

}  // namespace storhfs
