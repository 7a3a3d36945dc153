#include "engine/bulk/import/importer.h"

#include <algorithm>
#include "engine/bulk/import/import_row.h"
#include "engine/format/record_data.h"
#include "engine/format/record_parser.h"
#include "engine/json/json_path.h"
#include "engine/util/random.h"

namespace storhfs {

namespace {

/// Runs a check of the row's record. A ContentError gets its line and column in the row's text.
void with_rows_positions(std::string_view text, const ImportRow& row, std::string_view record,
                         FunctionRef<void()> check) {
  try {
    check();
  } catch (const ContentError& error) {
    const JsonTree whole = JsonTree::up_to_error(record, Dialect::kNew);
    JsonPlace place = JsonPlace::of(whole.root(), error.position().offset_in(record));
    if (!place.path.empty()) place.path.erase(place.path.begin());
    const JsonTree data(row.data_span.in(text), Dialect::kNew);
    throw error.at(TextPosition::of(text, row.data_span.begin + place.offset_in(data.root())));
  }
}

}  // namespace

/// New ids rise, so that the records list in the order of their rows.
RecordId Importer::next_id() {
  constexpr unsigned kCounterBits = 12;
  const auto now = std::chrono::floor<std::chrono::milliseconds>(os_->wall_time()).time_since_epoch().count();
  last_tick_ = std::max(last_tick_ + 1, static_cast<std::uint64_t>(now) << kCounterBits);
  return RecordId::make(WallTime(std::chrono::milliseconds(last_tick_ >> kCounterBits)), last_tick_,
                        random_bits());
}

void Importer::add(TextPosition start, std::string_view text) {
  // Each batch rewrites whole index files, and keeps the application waiting.
  constexpr std::size_t kMostRows = 4000;
  constexpr std::size_t kMostBytes = std::size_t{32} << 20U;
  const auto in_row = [&](FunctionRef<void()> work) {
    try {
      work();
    } catch (const ContentError& error) {
      throw error.at(error.position().after(start));
    }
  };
  ImportRow row;
  in_row([&] { row = ImportRow::parse(text, destination_->site().engine); });
  const RecordId id = row.id ? *row.id : next_id();
  std::string record = record_line(id, row.data);
  const auto check = [&](FunctionRef<void()> work) {
    in_row([&] { with_rows_positions(text, row, record, work); });
  };
  // No collection is to be made for a row that cannot be stored.
  if (writer_ == nullptr) check([&] { parse_record(record, id, Dialect::kNew, {}); });

  CollectionWriter& writer = destination_->writer_for(
      *caller_, id, row.id ? Destination::IdOrigin::kGiven : Destination::IdOrigin::kNew);
  if (&writer != writer_ || ids_.contains(id) || batch_.size() == kMostRows || bytes_ >= kMostBytes) flush();
  writer_ = &writer;
  if (batch_.empty()) has_schema_ = writer.schema() != nullptr;
  if (has_schema_) check([&] { writer.check_schema(record, [&] { return writer.read(id); }); });
  batch_.push_back({id, Put{.bytes = std::move(record), .job_rule = JobRule::kNotElsewhere}});
  places_.push_back({start, TextPosition::of(text, text.size()).after(start).line});
  ids_.insert(id);
  bytes_ += row.data.size();
}

void Importer::flush() {
  const std::vector<Mutation> batch = std::exchange(batch_, {});
  const std::vector<RowPlace> places = std::exchange(places_, {});
  ids_.clear();
  bytes_ = 0;
  if (batch.empty()) return;
  const CallerWithLock holder(*caller_, writer_->lock(*caller_));  // A failure up to here leaves no doubt.
  std::vector<Outcome> outcomes;
  try {
    outcomes = writer_->commit(holder, batch, AfterRefusal::kRefuseTheRest);
  } catch (const Error&) {
    in_doubt_ = batch.size();
    throw;
  }
  for (std::size_t number = 0; number < batch.size(); ++number) {
    try {
      require_success(outcomes[number]);
    } catch (const ContentError& error) {
      throw error.at(places[number].start);
    }
    ++stored_;
    last_line_ = places[number].last_line;
    if (const std::string warning = warning_of(outcomes[number]); !warning.empty())
      on_warning_(places[number].start.line, warning);
  }
}

}  // namespace storhfs
