#include "engine/store/importer.h"

#include <algorithm>
#include "engine/format/record_data.h"
#include "engine/store/import_row.h"
#include "engine/util/random.h"

namespace storhfs {

/// New ids rise, so that the records list in the order of their rows.
RecordId Importer::next_id() {
  constexpr unsigned kCounterBits = 12;
  const auto now = std::chrono::floor<std::chrono::milliseconds>(os_->wall_time()).time_since_epoch().count();
  last_tick_ = std::max(last_tick_ + 1, static_cast<std::uint64_t>(now) << kCounterBits);
  return RecordId::make(WallTime(std::chrono::milliseconds(last_tick_ >> kCounterBits)), last_tick_,
                        random_bits());
}

void Importer::add(std::uint64_t line_number, std::string_view line) {
  // Each batch rewrites whole index files, and keeps the application waiting.
  constexpr std::size_t kMostRows = 4000;
  constexpr std::size_t kMostBytes = std::size_t{32} << 20U;
  if (line.substr(std::min(line.find_first_not_of(" \t"), line.size())).starts_with("//")) return;
  ImportRow row;
  try {
    row = ImportRow::parse(line, destination_->site().engine);
  } catch (const ContentError& error) {
    flush();
    throw ContentError({line_number, error.position().column}, error.problem());
  }
  const RecordId id = row.id ? *row.id : next_id();
  CollectionWriter& writer = destination_->writer_for(
      *caller_, id, row.id ? Destination::IdOrigin::kGiven : Destination::IdOrigin::kNew);
  if (&writer != writer_ || ids_.contains(id) || batch_.size() == kMostRows || bytes_ >= kMostBytes) flush();
  writer_ = &writer;
  batch_.push_back({id, Put{.bytes = record_line(id, row.data), .job_rule = JobRule::kNotElsewhere}});
  lines_.push_back(line_number);
  ids_.insert(id);
  bytes_ += row.data.size();
}

void Importer::flush() {
  const std::vector<Mutation> batch = std::exchange(batch_, {});
  const std::vector<std::uint64_t> lines = std::exchange(lines_, {});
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
      throw ContentError({lines[number], 1}, error.problem());
    }
    ++stored_;
    last_line_ = lines[number];
  }
}

}  // namespace storhfs
