#include "engine/query/field_scan.h"

#include <algorithm>
#include "engine/json/json_error.h"
#include "engine/query/record_reading.h"

namespace storhfs {

std::vector<Datum> FieldScan::rows_of(std::span<const RecordId> ids,
                                      std::span<const std::string> fields) const {
  constexpr std::size_t kMostBytesAtOnce = std::size_t{16} << 20U;
  const FieldCache::Generation generation = cache_->generation();
  std::vector<Datum> rows(ids.size() * fields.size(), {Datum::Kind::kCorruptRecord});
  const auto row = [&](std::size_t number) {
    return std::span(rows).subspan(number * fields.size(), fields.size());
  };
  std::vector<std::size_t> cached(ids.size());
  for (std::size_t field = 0; field < fields.size(); ++field) {
    cache_->find(fields[field], ids, [&](std::size_t number, const Datum& datum) {
      row(number)[field] = datum;
      ++cached[number];
    });
  }

  std::vector<RecordId> unknown;
  std::vector<std::size_t> places;
  for (std::size_t number = 0; number < ids.size(); ++number) {
    if (cached[number] == fields.size() && !source_->pending.contains(ids[number])) continue;
    if (cached[number] > 0) std::ranges::fill(row(number), Datum{Datum::Kind::kCorruptRecord});
    unknown.push_back(ids[number]);
    places.push_back(number);
  }
  if (unknown.empty()) return rows;

  std::vector<std::uint8_t> was_read(ids.size());
  const std::size_t read = source_->read_each(
      unknown,
      [&](std::size_t number, std::string_view text) {
        was_read[places[number]] = 1;
        std::ranges::move(read_data(text, unknown[number], fields), row(places[number]).begin());
      },
      kMostBytesAtOnce);
  if (read < unknown.size()) rows.resize(places[read] * fields.size());
  places.resize(read);
  std::erase_if(places, [&](std::size_t place) {
    return was_read[place] == 0 || source_->pending.contains(ids[place]) ||
           !source_->collection->reports_changes(ids[place]);
  });
  for (std::size_t field = 0; field < fields.size(); ++field) {
    std::vector<std::pair<RecordId, Datum>> column;
    column.reserve(places.size());
    for (const std::size_t place : places) column.emplace_back(ids[place], row(place)[field]);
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
    std::vector<Datum> rows = rows_of(ids.subspan(done, size), fields);
    for (std::span<Datum> rest = rows; !rest.empty(); rest = rest.subspan(fields.size())) {
      const RecordId& id = ids[done++];
      if (rest[0].kind != Datum::Kind::kCorruptRecord && !visit(id, rest.first(fields.size()))) return;
    }
  }
}

}  // namespace storhfs
