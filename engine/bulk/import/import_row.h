#pragma once

#include "engine/format/engine_layout.h"
#include "engine/format/record_id.h"
#include "engine/json/json_tree.h"

namespace storhfs {

/// One object of an import.
struct ImportRow {
  /// Empty if the record is to get a new one.
  std::optional<RecordId> id;
  /// As the row spells it, without white space and comments.
  std::string data;
  /// Where the row has it.
  TextSpan data_span;

  /// For a queue, "payload" may stand in the place of "data", as in storh's own rows. Throws ContentError.
  static ImportRow parse(std::string_view text, Engine engine = Engine::kDocuments);
};

}  // namespace storhfs
