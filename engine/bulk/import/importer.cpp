#include "engine/bulk/import/importer.h"

#include <algorithm>

#include "engine/bulk/import/import_row.h"
#include "engine/format/record_data.h"
#include "engine/format/record_parser.h"
#include "engine/json/json_path.h"
#include "engine/os/access.h"
#include "engine/os/own_rights.h"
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

Importer::Importer(Destination& destination, Observer observer)
    : destination_(destination),
      target_(destination.target()),
      observer_(std::move(observer)),
      later_writes_(target_),
      splitter_(target_.max_record_size()) {}

void Importer::split(FunctionRef<void(RowSplitter::Visitor)> work) {
  try {
    work([&](TextPosition start, std::string_view text) { rows_.push_back({start, std::string(text)}); });
  } catch (const Error&) {
    failure_ = std::current_exception();
    has_ended_ = true;
  }
}

void Importer::add_text(std::string_view text) {
  if (has_ended_) return;
  text_bytes_ += text.size();
  split([&](RowSplitter::Visitor visit) { splitter_.add(text, visit); });
}

void Importer::end_text(const std::string& problem) {
  if (std::exchange(has_ended_, true)) return;
  split([&](RowSplitter::Visitor visit) {
    if (!problem.empty()) throw ContentError(splitter_.position(), problem);
    splitter_.finish(visit);
  });
}

/// New ids rise, so that the records list in the order of their rows.
RecordId Importer::next_id() {
  constexpr unsigned kCounterBits = 12;
  const auto now = std::chrono::floor<std::chrono::milliseconds>(target_.root().os().wall_time())
                       .time_since_epoch()
                       .count();
  last_tick_ = std::max(last_tick_ + 1, static_cast<std::uint64_t>(now) << kCounterBits);
  return RecordId::make(WallTime(std::chrono::milliseconds(last_tick_ >> kCounterBits)), last_tick_,
                        random_bits());
}

bool Importer::add_row(const Caller& caller, const Row& text) {
  const auto in_row = [&](FunctionRef<void()> work) {
    try {
      work();
    } catch (const ContentError& error) {
      throw error.at(error.position().after(text.start));
    }
  };
  ImportRow row;
  in_row([&] { row = ImportRow::parse(text.text, destination_.site().engine); });
  const RecordId id = row.id ? *row.id : next_id();
  std::string record = record_line(id, row.data);
  const auto check = [&](FunctionRef<void()> work) {
    in_row([&] { with_rows_positions(text.text, row, record, work); });
  };
  try {
    require_record_size(record.size(), target_.max_record_size());
  } catch (const Error& error) {
    throw ContentError(text.start, std::string("the record is ") + error.what());
  }
  // No collection is to be made for a row that cannot be stored.
  if (!batch_) check([&] { parse_record(record, id, Dialect::kNew, {}); });

  const std::string path = destination_.directory_for(
      caller, id, row.id ? Destination::IdOrigin::kGiven : Destination::IdOrigin::kNew);
  if (batch_ && !batch_->empty() && (batch_->path() != path || ids_.contains(id))) return false;
  BulkWriter& batch = batch_ && batch_->path() == path ? *batch_ : batch_.emplace(target_, path);
  const auto engine = batch.engine();
  if (!needs_no_check(caller)) engine->require_write(caller, id);
  if (batch.empty()) has_schema_ = engine->schema() != nullptr;
  if (has_schema_) check([&] { engine->check_schema(record, [&] { return engine->read(id); }); });

  // Most of the history is read here, without the lock.
  if (row.id && !former_rights_ && !engine->site().layout().is_ledger)
    former_rights_.emplace(target_.root(), path).catch_up();
  places_.push_back({id, text.start, TextPosition::of(text.text, text.text.size()).after(text.start).line,
                     row.id.has_value()});
  ids_.insert(id);
  batch.add({id,
             Put{.bytes = std::move(record), .job_rule = JobRule::kNotElsewhere},
             Expected::anything(),
             {destination_.operation()}});
  return true;
}

bool Importer::gives_way(CollectionWriter& engine, std::size_t number) {
  if (number == 0) later_writes_.look_again(engine);
  return places_[number].has_own_id && later_writes_.has_changed(engine, places_[number].id);
}

void Importer::keep_private(CollectionWriter& engine, std::size_t number, Put& put) {
  if (!former_rights_) return;
  if (number == 0) former_rights_->catch_up();
  const RecordId& id = places_[number].id;
  if (const auto former = former_rights_->of_private(id); former && !engine.stat(id))
    put.attributes = change_to(*former);
}

void Importer::fail() {
  failure_ = std::current_exception();
  rows_.clear();
  has_ended_ = true;
}

void Importer::commit(const Caller& caller, BulkWriter& batch) {
  const auto engine = batch.engine();
  std::size_t checked = 0;
  const auto give_way_to_later_writes = [&](std::optional<Mutation>& mutation) {
    try {
      if (mutation && checked < places_.size())
        keep_private(*engine, checked, std::get<Put>(mutation->action));
      if (checked >= places_.size() || gives_way(*engine, checked)) mutation.reset();
      ++checked;
    } catch (const Error&) {
      // The row might overwrite a later write, so the import ends before it.
      places_.erase(places_.begin() + static_cast<std::ptrdiff_t>(checked), places_.end());
      mutation.reset();
      fail();
    }
  };
  const auto note_own_writes = [&](const BulkWriter::Outcomes& all) {
    for (const BulkWriter::Done& done : all) {
      if (places_[done.number].has_own_id && has_succeeded(done.outcome))
        later_writes_.add_own_write(*engine, done.id, done.outcome);
    }
  };
  const BulkWriter::Outcomes outcomes =
      batch.commit(caller, AfterRefusal::kRefuseTheRest, {give_way_to_later_writes, note_own_writes});
  if (!batch.empty()) return;
  const std::vector<RowPlace> places = std::exchange(places_, {});
  ids_.clear();
  is_batch_ready_ = false;
  counts_.in_doubt = static_cast<std::uint64_t>(std::ranges::count_if(
      outcomes, [](const BulkWriter::Done& done) { return std::holds_alternative<InDoubt>(done.outcome); }));

  auto done = outcomes.begin();
  for (std::size_t number = 0; number < places.size(); ++number) {
    const RowPlace& place = places[number];
    if (done == outcomes.end() || done->number != number) {
      observer_.kept(place.start.line, place.id);
    } else {
      count(place, (done++)->outcome);
    }
    counts_.last_line = place.last_line;
  }
}

void Importer::count(const RowPlace& place, const Outcome& outcome) {
  try {
    require_success(outcome);
  } catch (const ContentError& error) {
    throw error.at(place.start);
  }
  ++counts_.stored;
  if (const auto* applied = std::get_if<Applied>(&outcome); applied != nullptr && applied->before)
    ++counts_.replaced;
  if (const std::string warning = warning_of(outcome); !warning.empty())
    observer_.warn(place.start.line, warning);
}

void Importer::take_stock() {
  pending_flag_ = target_.writer(destination_.site().path()).current()->import_flag().raise();
  // An input that is all here need not pay for a listing.
  std::optional<std::vector<RecordId>> only;
  if (has_ended_) only.emplace();
  for (auto row = rows_.begin(); only && row != rows_.end(); ++row) {
    try {
      if (const auto id = ImportRow::parse(row->text, destination_.site().engine).id) only->push_back(*id);
    } catch (const ContentError&) {
      break;  // The import ends there.
    }
  }
  for (const Site& site : destination_.sites()) later_writes_.take_stock(site, only);
  has_taken_stock_ = true;
}

void Importer::step(const Caller& caller) {
  if (!has_taken_stock_) take_stock();
  try {
    while (!is_batch_ready_ && !rows_.empty()) {
      caller.stop_if_interrupted();
      const bool is_added = add_row(caller, rows_.front());
      if (is_added) rows_.pop_front();
      if (rows_.empty()) text_bytes_ = 0;
      is_batch_ready_ = !is_added || (batch_ && !batch_->has_room());
    }
  } catch (const Error& error) {
    if (error.code() == EINTR) throw;
    fail();
  }
  if (batch_ && !batch_->empty() && (is_batch_ready_ || has_ended_)) commit(caller, *batch_);
  if (failure_ && rows_.empty() && places_.empty()) std::rethrow_exception(failure_);
}

}  // namespace storhfs
