#include "engine/collection/commit.h"

#include <algorithm>

#include "engine/collection/presented_save.h"
#include "engine/format/ledger_losses.h"

namespace storhfs {

using Commit = CollectionWriter::Commit;

std::size_t Commit::failures() const {
  return static_cast<std::size_t>(std::ranges::count_if(items_, &Item::has_failed));
}

void Commit::for_each_sound(FunctionRef<void(const Mutation&, Item&)> work) {
  for (std::size_t number = 0; number < items_.size(); ++number) {
    try {
      if (!items_[number].has_failed()) work(mutations_[number], items_[number]);
    } catch (const HistoryUnwritable&) {
      throw;
    } catch (const Error&) {
      const std::size_t count = after_refusal_ == AfterRefusal::kRefuseTheRest ? std::dynamic_extent : 1;
      for (Item& item : std::span(items_).subspan(number, count))
        item.outcome = Refused{std::current_exception()};
    }
  }
}

std::string_view Commit::bytes_of(const Put& put, const Item& item) {
  if (item.combined) return *item.combined;
  return item.form ? *item.form : put.bytes;
}

AttributeChange Commit::attributes_of(const Put& put, const Item& item) {
  // The writer's times are those of other bytes. With them, storh's cache could miss the change.
  return was_merged(item.outcome) || put.presentation.is_field() ? put.attributes.without_times()
                                                                 : put.attributes;
}

void Commit::check_formats() {
  for_each_sound([&](const Mutation& mutation, Item& item) {
    const auto* put = std::get_if<Put>(&mutation.action);
    if (put == nullptr || put->presentation.is_field()) return;
    item.form = writer_.stored_form(mutation.id, put->bytes, put->dialect);
    if (writer_.site_.layout().is_ledger) item.warning = ledger_losses(put->bytes);
  });
}

void Commit::check_schema(const Put& put, std::string_view record, const ContentPtr& stored) {
  if (put.schema_rule == SchemaRule::kWaived) return;
  if (!schema_) schema_ = writer_.schema();
  if (const std::shared_ptr<const Schema>& schema = *schema_)
    with_writers_positions(put, record,
                           [&] { writer_.schema_guard_.require_no_new_violation(*schema, record, stored); });
}

void Commit::rehearse_schema() {
  for_each_sound([&](const Mutation& mutation, const Item& /*item*/) {
    const auto* put = std::get_if<Put>(&mutation.action);
    if (put == nullptr || put->schema_rule == SchemaRule::kWaived) return;
    if (!schema_) schema_ = writer_.schema();
    if (!*schema_) return;
    const ContentPtr stored = writer_.read(mutation.id);
    check_schema(*put, record_after(*put, stored).bytes.value_or(put->bytes), stored);
  });
}

bool Commit::prepare_put(Transaction& transaction, const Mutation& mutation, const ContentPtr& stored,
                         Item& item) {
  const Put& put = std::get<Put>(mutation.action);
  RecordAfter merged = record_after(put, stored);
  const bool is_merged = merged.merge == RecordAfter::Merge::kMerged;
  if (merged.merge == RecordAfter::Merge::kImpossible) {
    item.outcome = Conflict{Version::of(stored)};
    return false;
  }
  item.combined = std::move(merged.bytes);
  check_schema(put, item.combined ? *item.combined : put.bytes, stored);
  if (item.combined && (put.presentation.is_as_stored() || !has_bytes(stored, *item.combined))) {
    const std::string_view record = *item.combined;
    with_writers_positions(put, record, [&] {
      auto form = writer_.check_format(mutation.id, record);
      if (form && put.presentation.is_field()) item.warning = ledger_losses(record);
      if (form) item.combined = std::move(form);
    });
  }

  // Another mount may be about to remove or replace the stored version. Only a new version stops it.
  if (!has_bytes(stored, bytes_of(put, item)) || put.goes_last ||
      writer_.pending_flag_.is_raised_by_others()) {
    Applied applied{.before = Version::of(stored), .was_merged = is_merged, .warning = item.warning};
    if (stored)
      applied.rewrite = std::make_shared<Applied::Rewrite>(
          Applied::Rewrite{stored->read_all(), std::string(bytes_of(put, item))});
    item.outcome = std::move(applied);
    return true;
  }
  item.outcome = Unchanged{.was_merged = is_merged};
  transaction.keep(mutation.id, attributes_of(put, item));
  return false;
}

/// The outcome still lacks the version that a put leaves.
void Commit::stage(Transaction& transaction, const Mutation& mutation, Item& item, Recording* recording) {
  const ContentPtr stored = transaction.read(mutation.id);
  const auto before = Version::of(stored);
  const auto* put = std::get_if<Put>(&mutation.action);
  if (!mutation.expected.admits(before)) {
    item.outcome = Conflict{before};
    return;
  }
  item.outcome = stored ? Outcome(Applied{before}) : Outcome(Unchanged{});
  if (put != nullptr ? !prepare_put(transaction, mutation, stored, item) : !stored) return;

  HistoryEntry entry{.engine = writer_.site_.engine, .id = mutation.id};
  if (recording != nullptr) entry.before = transaction.image(mutation.id);
  if (put != nullptr) {
    const Put change{.attributes = attributes_of(*put, item),
                     .job_rule = put->job_rule,
                     .shown_mtime = was_merged(item.outcome) ? std::nullopt : put->shown_mtime,
                     .goes_last = put->goes_last};
    const std::string_view record = bytes_of(*put, item);
    with_writers_positions(*put, record, [&] { entry.after = transaction.put(mutation.id, change, record); });
  } else if (const auto* move = std::get_if<MoveToState>(&mutation.action)) {
    entry.after = transaction.move(mutation.id, move->state);
  } else {
    transaction.remove(mutation.id);
  }
  if (recording == nullptr || entry.changes_nothing()) return;
  entry.provenance = mutation.provenance;
  if (was_merged(item.outcome))
    entry.provenance.acknowledged.reset();  // It comes after what it was merged with.
  entry.kind = entry.implied_kind();
  entry.backing_path = writer_.backing_path(mutation.id);
  std::get<Applied>(item.outcome).recorded_at = recording->add(std::move(entry));
}

void Commit::stage_all(Transaction& transaction, Recording* recording) {
  schema_.reset();
  if (after_refusal_ == AfterRefusal::kGoOnApart) transaction.keep_unique_values_taken();
  if (after_refusal_ == AfterRefusal::kJudgeTheRestAgain) {
    for_each_sound([&](const Mutation& mutation, const Item& item) {
      const auto* put = std::get_if<Put>(&mutation.action);
      transaction.give_up_unique_values(mutation.id, put != nullptr ? bytes_of(*put, item) : "");
    });
  }
  for_each_sound(
      [&](const Mutation& mutation, Item& item) { stage(transaction, mutation, item, recording); });
}

std::unique_ptr<Transaction> Commit::prestage(const Caller& caller) {
  try {
    std::unique_ptr<Transaction> ahead = writer_.begin_ahead(caller, items_.size());
    if (!ahead) return nullptr;
    stage_all(*ahead, nullptr);
    ahead->prepare();
    return ahead;
  } catch (const Error& error) {
    if (error.code() == EINTR) throw;
    return nullptr;
  }
}

bool Commit::carry_out(Transaction& transaction, History* history) {
  const std::size_t failed_before = failures();
  std::optional<Recording> recording;
  if (history != nullptr) recording.emplace(*history, writer_.site_.collection);
  stage_all(transaction, recording ? &*recording : nullptr);
  if (after_refusal_ == AfterRefusal::kJudgeTheRestAgain && failures() != failed_before) return false;

  if (recording) recording->make_durable();  // Meanwhile other threads sync the new records.
  transaction.prepare();
  if (recording) recording->begin_changes();
  stage_ = Stage::kChanging;
  transaction.finish();
  if (recording) recording->confirm();

  for (std::size_t number = 0; number < items_.size(); ++number) {
    const auto* put = std::get_if<Put>(&mutations_[number].action);
    if (put == nullptr) continue;
    Item& item = items_[number];
    const auto written = [&] { return transaction.written(mutations_[number].id, bytes_of(*put, item)); };
    if (auto* applied = std::get_if<Applied>(&item.outcome)) applied->after = written();
    if (auto* unchanged = std::get_if<Unchanged>(&item.outcome)) unchanged->stored = written();
  }
  return true;
}

void Commit::attempt(const Caller& caller, History* history, Transaction* ahead) {
  try {
    for (bool is_done = false; !is_done && failures() < items_.size();)
      writer_.transact(caller, items_.size(), ahead,
                       [&](Transaction& transaction) { is_done = carry_out(transaction, history); });
  } catch (const Error&) {
    if (stage_ == Stage::kPreparing) throw;
    for (Item& item : items_) {
      if (!item.has_failed()) item.outcome = InDoubt{std::current_exception()};
    }
  }
}

/// Only inside the catch block of the reason. A removal that was acknowledged must still happen.
void Commit::refuse_all_but_acknowledged_removals() {
  for (std::size_t number = 0; number < items_.size(); ++number) {
    const Mutation& mutation = mutations_[number];
    const bool goes_through =
        std::holds_alternative<Remove>(mutation.action) && mutation.provenance.acknowledged;
    if (!goes_through && !items_[number].has_failed())
      items_[number].outcome = Refused{std::current_exception()};
  }
}

std::vector<Outcome> Commit::run(const Caller& caller, Transaction* ahead) {
  check_formats();  // Before the lock, so that a broken record waits for nobody and keeps nobody waiting.
  if (!caller.held_lock(writer_.site_.lock_path())) rehearse_schema();
  History* history =
      writer_.history_ != nullptr && writer_.history_->settings().is_on() ? writer_.history_ : nullptr;
  try {
    attempt(caller, history, ahead);
  } catch (const HistoryUnwritable& failure) {
    refuse_all_but_acknowledged_removals();
    attempt(caller, nullptr, ahead);
    for (Item& item : items_) {
      if (auto* applied = std::get_if<Applied>(&item.outcome)) applied->unrecorded_because = failure.what();
    }
  }
  if (history != nullptr) history->trim_if_due();
  std::vector<Outcome> outcomes;
  outcomes.reserve(items_.size());
  for (Item& item : items_) outcomes.push_back(std::move(item.outcome));
  return outcomes;
}

}  // namespace storhfs
