#pragma once

#include "engine/collection/mutation.h"
#include "engine/json/json_error.h"
#include "engine/util/function_ref.h"

namespace storhfs {

struct RecordAfter {
  enum class Merge : std::uint8_t { kNeedless, kMerged, kImpossible };

  /// Empty if the put's bytes are the record.
  std::optional<std::string> bytes;
  Merge merge = Merge::kNeedless;
};

/// The record that a put is to leave in the place of `stored`, whatever its presentation. The format of a
/// whole record has been checked. Throws as record_with_field_text() does.
RecordAfter record_after(const Put& put, const ContentPtr& stored);

/// Runs a check of `record`, which was made of the put's bytes. A ContentError gets the line and column that
/// the writer sees.
void with_writers_positions(const Put& put, std::string_view record, FunctionRef<void()> check);

}  // namespace storhfs
