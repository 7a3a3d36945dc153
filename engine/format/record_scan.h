#pragma once

#include <memory>
#include <string_view>

#include "engine/format/record_id.h"
#include "engine/json/jsonc.h"

namespace storhfs {

/// Reads records for queries. What may be saved is never judged here. It keeps its buffers from one record to
/// the next. Not thread-safe.
class RecordScanner : Pinned {
 public:
  RecordScanner();
  ~RecordScanner();

  /// As walk_record_data() of a stored record, but several times as fast, and the visitor gets no offsets.
  void scan(std::string_view text, const RecordId& id, JsonVisitor& data);

 private:
  struct Parser;

  std::unique_ptr<Parser> parser_;
};

}  // namespace storhfs
