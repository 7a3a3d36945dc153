#pragma once

#include "engine/format/engine_layout.h"
#include "engine/format/record_id.h"

namespace storhfs {

/// One line of JSONL.
struct ImportRow {
  /// Empty if the record is to get a new one.
  std::optional<RecordId> id;
  /// Compact.
  std::string data;

  /// For a queue, "payload" may stand in the place of "data", as in storh's own rows. Throws ContentError.
  static ImportRow parse(std::string_view line, Engine engine = Engine::kDocuments);
};

}  // namespace storhfs
