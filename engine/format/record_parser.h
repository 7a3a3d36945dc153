#pragma once

#include <map>

#include "engine/format/description.h"
#include "engine/format/record_id.h"
#include "engine/json/jsonc.h"

namespace storhfs {

struct FieldValue {
  Scalar value;
  std::size_t offset;
};

/// Top-level fields of `data` whose values are no object or array.
using Fields = std::map<std::string, FieldValue, std::less<>>;

/// Checks a record file, and returns those of its fields that `wanted` names. Throws ContentError. A new
/// record must have an object or array as `data`; in a stored one storh takes anything else for empty.
Fields parse_record(std::string_view text, const RecordId& id, Dialect dialect,
                    const IndexDefinitions& wanted);

/// Checks a record file in the same way, and shows `data` to the visitor as a document of its own. If the key
/// is repeated the visitor gets each, and the last counts.
void walk_record_data(std::string_view text, const RecordId& id, Dialect dialect, JsonVisitor& data);

}  // namespace storhfs
