#include "engine/query/export.h"

#include "engine/format/record_data.h"
#include "engine/json/json_error.h"
#include "engine/query/limits.h"

namespace storhfs {

std::string Export::next() {
  std::string piece;
  while (piece.empty() && done_ < ids_.size()) {
    const auto ids =
        std::span(ids_).subspan(done_, std::min(query_limits::kRecordsInExportPiece, ids_.size() - done_));
    std::vector<std::string> lines(ids.size());
    const std::size_t read = source_.read_each(
        ids,
        [&](std::size_t number, std::string_view text) {
          const RecordId& id = ids[number];
          if (query_.admits(id, text, began_))
            lines[number] = record_line(id, spelt_record_data(text, id, Dialect::kExported));
        },
        query_limits::kBytesInExportPiece);
    for (const std::string& line : std::span(lines).first(read)) piece += line;
    done_ += read;
  }
  return piece;
}

}  // namespace storhfs
