#include "engine/query/field_scan.h"

#include <algorithm>

#include "engine/os/thread.h"
#include "engine/query/limits.h"
#include "engine/query/record_reading.h"

namespace storhfs {

FieldScan::Batch FieldScan::read_batch(std::span<const RecordId> ids,
                                       std::span<const std::string> fields) const {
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
  if (unknown.empty()) return {std::move(rows), {}, generation};

  std::vector<std::uint8_t> was_read(ids.size());
  std::vector<std::unique_ptr<FieldReader>> readers(threads_for(unknown.size(), source_->os->threads()));
  const std::size_t read = source_->read_on_threads(
      unknown, readers.size(),
      [&](std::size_t number, std::string_view text, std::size_t thread) {
        if (!readers[thread]) readers[thread] = std::make_unique<FieldReader>(fields);
        was_read[places[number]] = 1;
        try {
          readers[thread]->read(text, unknown[number], row(places[number]));
        } catch (const Error&) {
          std::ranges::fill(row(places[number]), Datum{Datum::Kind::kCorruptRecord});
          throw;
        }
      },
      query_limits::kBytesInScanBatch);
  if (read < unknown.size()) rows.resize(places[read] * fields.size());
  places.resize(read);
  std::erase_if(places, [&](std::size_t place) {
    return was_read[place] == 0 || source_->pending.contains(ids[place]) ||
           !source_->collection->reports_changes(ids[place]);
  });
  return {std::move(rows), std::move(places), generation};
}

void FieldScan::keep(Batch batch, std::span<const RecordId> ids, std::span<const std::string> fields) const {
  for (std::size_t field = 0; field < fields.size() && !batch.fresh.empty(); ++field) {
    std::vector<std::pair<RecordId, Datum>> column;
    column.reserve(batch.fresh.size());
    for (const std::size_t number : batch.fresh)
      column.emplace_back(ids[number], std::move(batch.rows[(number * fields.size()) + field]));
    cache_->add(fields[field], batch.generation, std::move(column));
  }
}

void FieldScan::run(std::span<const RecordId> ids, std::span<const std::string> fields,
                    std::uint64_t expected, Visitor visit) const {
  for (std::size_t done = 0; done < ids.size();) {
    caller_->stop_if_interrupted();
    // Past what was expected, it takes as many again as that was off by.
    const std::size_t size = std::min({done < expected ? expected - done : done - expected + 1,
                                       query_limits::kRecordsInScanBatch, ids.size() - done});
    const auto some = ids.subspan(done, size);
    Batch batch = read_batch(some, fields);
    bool goes_on = true;
    for (std::span<const Datum> rest = batch.rows; goes_on && !rest.empty();
         rest = rest.subspan(fields.size())) {
      const RecordId& id = ids[done++];
      goes_on = rest[0].kind == Datum::Kind::kCorruptRecord || visit(id, rest.first(fields.size()));
    }
    keep(std::move(batch), some, fields);
    if (!goes_on) return;
  }
}

}  // namespace storhfs
