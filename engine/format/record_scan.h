#pragma once

#include <string_view>

#include "engine/format/record_id.h"
#include "engine/json/jsonc.h"

namespace storhfs {

/// As walk_record_data() of a stored record, but several times as fast, and the visitor gets no offsets. For
/// queries only: what may be saved is never judged here.
void scan_record_data(std::string_view text, const RecordId& id, JsonVisitor& data);

}  // namespace storhfs
