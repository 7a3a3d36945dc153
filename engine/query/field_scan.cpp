#include "engine/query/field_scan.h"

#include <algorithm>
#include "engine/json/json_error.h"
#include "engine/query/record_reading.h"

namespace storhfs {

std::vector<std::vector<Datum>> FieldScan::rows_of(std::span<const RecordId> ids,
                                                   std::span<const std::string> fields) const {
  constexpr std::size_t kMostBytesAtOnce = std::size_t{16} << 20U;
  const FieldCache::Generation generation = cache_->generation();
  std::vector<std::vector<Datum>> rows(ids.size());
  for (const std::string& field : fields)
    cache_->find(field, ids, [&](std::size_t number, const Datum& datum) { rows[number].push_back(datum); });
  std::vector<RecordId> unknown;
  std::vector<std::size_t> places;
  for (std::size_t number = 0; number < ids.size(); ++number) {
    if (rows[number].size() == fields.size() && !source_->pending.contains(ids[number])) continue;
    rows[number].clear();
    unknown.push_back(ids[number]);
    places.push_back(number);
  }
  if (unknown.empty()) return rows;
  const std::size_t read = source_->read_each(
      unknown,
      [&](std::size_t number, std::string_view text) {
        try {
          rows[places[number]] = read_data(text, unknown[number], fields);
        } catch (const ContentError&) {
          rows[places[number]].assign(fields.size(), {Datum::Kind::kCorruptRecord});
          throw;
        }
      },
      kMostBytesAtOnce);
  if (read < unknown.size()) rows.resize(places[read]);
  places.resize(read);
  std::erase_if(places, [&](std::size_t place) {
    return rows[place].empty() || source_->pending.contains(ids[place]) ||
           !source_->collection->reports_changes(ids[place]);
  });
  for (std::size_t field = 0; field < fields.size(); ++field) {
    std::vector<std::pair<RecordId, Datum>> column;
    column.reserve(places.size());
    for (const std::size_t place : places) column.emplace_back(ids[place], rows[place][field]);
    cache_->add(fields[field], generation, std::move(column));
  }
  return rows;
}

void FieldScan::run(std::span<const RecordId> ids, std::span<const std::string> fields,
                    std::uint64_t expected, Visitor visit) const {
  constexpr std::size_t kLargestBatch = 4096;
  for (std::size_t done = 0; done < ids.size();) {
    caller_->stop_if_interrupted();
    // Past what was expected, it takes as many again as that was off by.
    const std::size_t size =
        std::min({done < expected ? expected - done : done - expected + 1, kLargestBatch, ids.size() - done});
    for (std::vector<Datum>& row : rows_of(ids.subspan(done, size), fields)) {
      const RecordId& id = ids[done++];
      if (!row.empty() && row[0].kind != Datum::Kind::kCorruptRecord && !visit(id, row)) return;
    }
  }
}

}  // namespace storhfs
