#pragma once

#include "engine/format/record_id.h"

namespace storhfs {

/// One line of JSONL.
struct ImportRow {
  /// Empty if the record is to get a new one.
  std::optional<RecordId> id;
  /// Compact.
  std::string data;

  /// Throws ContentError.
  static ImportRow parse(std::string_view line);
};

}  // namespace storhfs
