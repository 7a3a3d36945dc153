#include "engine/query/export.h"

#include "engine/format/record_data.h"
#include "engine/json/json_error.h"

namespace storhfs {

std::string Export::next() {
  constexpr std::size_t kMostRecords = 4096;
  constexpr std::size_t kMostBytes = std::size_t{1} << 20U;
  std::string piece;
  while (piece.empty() && done_ < ids_.size()) {
    const auto ids = std::span(ids_).subspan(done_, std::min(kMostRecords, ids_.size() - done_));
    std::vector<std::string> lines(ids.size());
    const std::size_t read = source_.read_each(
        ids,
        [&](std::size_t number, std::string_view text) {
          const RecordId& id = ids[number];
          if (query_.admits(id, text, began_))
            lines[number] = record_line(id, compact_record_data(text, id, Dialect::kExported));
        },
        kMostBytes);
    for (const std::string& line : std::span(lines).first(read)) piece += line;
    done_ += read;
  }
  return piece;
}

}  // namespace storhfs
