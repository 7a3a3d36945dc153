#pragma once

#include <string>
#include <string_view>
#include "engine/format/record_id.h"
#include "engine/json/jsonc.h"

namespace storhfs {

/// What storh writes for no data at all.
inline constexpr std::string_view kEmptyData = "[]";

/// The `data` of a record file, in storh's compact form. Throws ContentError as parse_record() does, and in
/// Dialect::kNew also for a key beside "id" and "data", which would be lost.
std::string compact_record_data(std::string_view text, const RecordId& id, Dialect dialect);

/// The same, but as the file spells it. Only white space and comments are left out.
std::string spelt_record_data(std::string_view text, const RecordId& id, Dialect dialect);

/// `{"id":…,"data":…}` and a newline.
std::string record_line(const RecordId& id, std::string_view data);
inline constexpr std::size_t kRecordLineBesidesData = RecordId::kTextSize + 18;

}  // namespace storhfs
