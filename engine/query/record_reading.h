#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/query/datum.h"

namespace storhfs {

/// The name of a made-up field, which is true if a record has `text` in any string, in any letter case. So
/// searches are cached like any field. Throws EILSEQ unless `text` is UTF-8.
std::string search_field(std::string_view text);

/// Whether the name can mean nothing but a key of `data`. Only then does an index know all of its values.
bool is_top_level_key(std::string_view field);

/// One for each of `fields`. Throws ContentError if storh could not read the record.
std::vector<Datum> read_data(std::string_view text, const RecordId& id, std::span<const std::string> fields);
/// The names of all its top-level fields. Throws in the same way.
std::vector<std::string> read_field_names(std::string_view text, const RecordId& id);

}  // namespace storhfs
