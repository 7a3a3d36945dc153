#include "fusefs/save/save_pipeline.h"

#include "engine/json/encoding.h"
#include "engine/os/access.h"
#include "engine/util/path.h"

#include <fcntl.h>
#include <algorithm>
#include "engine/collection/field_save.h"
#include "engine/collection/presented_save.h"
#include "fusefs/save/merge_notes.h"

namespace storhfs {
namespace {

constexpr Duration kBatchDelay = std::chrono::milliseconds(150);

bool has_changed_since(const Base& base, const ContentPtr& current) {
  return base.content && !has_bytes(current, base.content->read_all());
}

Saved saved_by(const Outcome& outcome) { return {require_success(outcome).value_or(Version()).stat}; }

JobRule job_rule_of(const Submission& submission) {
  return submission.kind == Submission::Kind::kEdit ? JobRule::kHere : JobRule::kAnywhere;
}

std::string bytes_to_batch(const Put& put, const ContentPtr& shown) {
  return put.presentation.is_as_stored() ? put.bytes : record_after(put, shown).bytes.value_or(put.bytes);
}

}  // namespace

void SavePipeline::require_write(const Caller& caller, const SavedName& name) {
  if (!needs_no_check(caller)) writer_.current()->require_write(caller, name);
}

ContentPtr SavePipeline::current(const RecordId& id) {
  const auto change = overlay_.find(id);
  return change ? change->content : writer_.current()->read(id);
}

std::string SavePipeline::plain_text(std::string_view bytes) const {
  require_size(bytes.size());
  std::string text = to_plain_utf8(bytes);
  require_size(text.size());
  return text;
}

SavePipeline::Claims SavePipeline::claims_of(CollectionWriter& engine, const RecordId& id,
                                             std::string_view text, const Put& put) {
  while (true) {
    const std::uint64_t finished = overlay_.finished();
    Claims claims;
    with_writers_positions(put, text, [&] {
      claims.values = engine.check(id, text);
      engine.check_schema(text, [&] { return current(id); });
    });
    with_writers_positions(put, text, [&] { overlay_.require_unclaimed(id, claims.values); });
    const auto taken = std::ranges::find_if(claims.values, [&](const UniqueClaim& claim) {
      if (claim.holder) claims.in_the_way.push_back(*claim.holder);
      return claim.holder && !overlay_.find(*claim.holder);
    });
    if (finished != overlay_.finished())
      continue;  // A change went from the overlay to the store between the looks.
    if (taken != claims.values.end())
      with_writers_positions(put, text, [&] { throw taken->clash_with(claims.in_the_way.back()); });
    return claims;
  }
}

ProcessPtr SavePipeline::writer_of(const Submission& submission) {
  return submission.file ? submission.file->writer : authors_.bases.process(submission.thread);
}

BaseChoice SavePipeline::base_of(const RecordId& id, const Submission& submission) {
  if (submission.kind == Submission::Kind::kMove || submission.appended_from) return {};
  Bases& bases = authors_.bases;
  const Instant offered = submission.offered.value_or(os().now());
  const BaseKey key = key_of(id, submission.presentation);
  const ProcessPtr submitter = bases.process(submission.thread);
  const ProcessPtr writer = writer_of(submission);
  if (!writer && submission.file) {
    // Nobody wrote this file, so it has no base. All that counts is whether it is being put back.
    const BaseChoice choice =
        bases.choose(submission.file->backed_up_by, key, submission.bytes, Route::kRenamedByAnother, offered);
    return choice.kind == BaseChoice::Kind::kPutBack ? choice : BaseChoice();
  }
  const Route renamed = writer == submitter ? Route::kRenamedByWriter : Route::kRenamedByAnother;
  const BaseChoice choice =
      bases.choose(writer, key, submission.bytes, submission.file ? renamed : Route::kWritten, offered);
  const bool has_none = choice.kind == BaseChoice::Kind::kNone || choice.kind == BaseChoice::Kind::kDropped;
  return has_none && submission.opened ? BaseChoice{BaseChoice::Kind::kHeld, submission.opened} : choice;
}

Put SavePipeline::put_of(const Submission& submission, const BaseChoice& base) const {
  return {.bytes = plain_text(submission.bytes),
          .attributes = submission.attributes,
          .job_rule = job_rule_of(submission),
          .base = {base.content, options_.conflict, base.removed},
          .presentation = submission.presentation};
}

SavePipeline::Claims SavePipeline::foresee(const RecordId& id, const Put& put) {
  const auto engine = writer_.current();
  const ContentPtr shown = put.base.content || !put.presentation.is_as_stored() ? current(id) : nullptr;
  if (put.presentation.is_as_stored() && !has_changed_since(put.base, shown))
    return claims_of(*engine, id, put.bytes, put);
  // A mistake in the text comes before a conflict.
  if (!put.presentation.is_field()) engine->check_format(id, put.bytes);
  const std::string record = record_after(put, shown).bytes.value_or(put.bytes);
  require_size(record.size());
  return claims_of(*engine, id, record, put);
}

void SavePipeline::check_field(const RecordId& id, const Put& put) {
  // More often than not, the command that was to write it has failed.
  if (put.bytes.empty())
    throw ContentError({}, "the file was left empty; for an empty string, write a newline", true);
  try {
    foresee(id, put);
  } catch (const ContentError& error) {
    if (!field_text_may_go_on(put.presentation, put.bytes, current(id))) throw;
    throw error.for_now();
  }
}

void SavePipeline::check(const SavedName& name, const Submission& submission) {
  if (!name) {
    Description::parse(plain_text(submission.bytes));
    return;
  }
  const BaseChoice base = base_of(*name, submission);
  if (base.kind == BaseChoice::Kind::kPutBack) return;
  if (submission.presentation.is_field()) {
    check_field(*name, put_of(submission, base));
  } else {
    foresee(*name, put_of(submission, base));
  }
}

Saved SavePipeline::save(const Caller& caller, const SavedName& name, const Submission& submission) {
  Saved saved;
  authors_.operations.run(caller, [&](const OperationPtr& operation) {
    const Provenance provenance{operation, submission.moved_from};
    saved = name ? save_record(caller, *name, submission, provenance)
                 : save_description(caller, submission, provenance);
  });
  return saved;
}

Saved SavePipeline::save_record(const Caller& caller, const RecordId& id, const Submission& submission,
                                const Provenance& provenance) {
  // A field's file cannot bring its record back.
  if (submission.presentation.is_field() && !current(id)) throw Error(ESTALE, "the record was removed");
  overlay_.cancel_removal(id);
  if (const AttributeChange& chosen = submission.attributes;
      chosen.changes_rights() && !needs_no_check(caller))
    writer_.current()->require_change(
        caller, id, {.mode = chosen.mode, .uid = chosen.uid, .gid = chosen.gid, .acl = chosen.acl});
  if (submission.appended_from) return append(caller, id, submission, provenance);

  const BaseChoice base = base_of(id, submission);
  const bool is_put_back = base.kind == BaseChoice::Kind::kPutBack;
  // The record may be too corrupt to be saved, and yet an editor must be able to leave it as it was. Against
  // another mount's pending change, only a real save holds.
  if (const ContentPtr unharmed = is_put_back ? current(id) : nullptr;
      unharmed && !writer_.current()->notice().posted_by_others())
    return {unharmed->stat()};

  Put put = put_of(submission, base);
  if (is_put_back) put.base = {std::make_shared<Content>(FileStat(), put.bytes), ConflictRule::kMerge};
  const bool may_wait = options_.commit == CommitMode::kBatch && submission.kind != Submission::Kind::kMove &&
                        (base.kind == BaseChoice::Kind::kNone || base.kind == BaseChoice::Kind::kHeld);
  auto saved =
      may_wait ? add_to_batch(caller, id, put, provenance.operation, writer_of(submission)) : std::nullopt;
  Mutation mutation{id, std::move(put), Expected::anything(), provenance};
  Sightings::Origin origin = Sightings::Origin::kSaved;
  if (!saved) {
    const Outcome outcome = commit(caller, mutation);
    saved = saved_by(outcome);
    if (was_merged(outcome)) origin = Sightings::Origin::kSavedAndMerged;
    if (const std::string note = merge_note(writer_.path(), id, base, outcome); !note.empty())
      authors_.notes.set(note, writer_.current()->backing_path(id), {note});
    if (const std::string warning = warning_of(outcome); !warning.empty()) {
      const std::string shown = join_path(writer_.path(), id.file_name());
      authors_.notes.set(shown, writer_.current()->backing_path(id), {shown + ": saved, but " + warning});
    }
  }
  if (!is_put_back) {
    const FileStat stat = origin == Sightings::Origin::kSaved ? saved->stat : FileStat();
    authors_.bases.saved(writer_of(submission), key_of(id, submission.presentation),
                         std::make_shared<Content>(stat, std::move(std::get<Put>(mutation.action).bytes)),
                         origin);
  }
  return *saved;
}

Saved SavePipeline::append(const Caller& caller, const RecordId& id, const Submission& submission,
                           const Provenance& provenance) {
  check(id, submission);  // What is unfinished or broken need not wait for the lock.
  const CallerWithLock holder(caller, writer_.lock(caller));
  flusher_.flush_saves(holder);
  const ContentPtr stored = writer_.current()->read(id);
  if (stored) require_size(stored->stat().size);
  const ContentPtr shown = submission.presentation.content_of(stored);
  auto bytes = shown ? appended_to(shown->read_all(), submission) : std::nullopt;
  Submission whole = submission;
  if (bytes) whole.bytes = *bytes;
  const Put put = put_of(whole, {});
  return {saved_by(commit(holder, {id, put, Expected::exactly(Version::of(stored)), provenance})).stat,
          std::move(bytes)};
}

/// Empty if the save must be committed at once.
std::optional<Saved> SavePipeline::add_to_batch(const Caller& caller, const RecordId& id, const Put& put,
                                                const OperationPtr& operation, const ProcessPtr& writer) {
  const auto engine = writer_.find_current();
  if (!engine || put.presentation.is_field() ||
      (put.base.content && has_changed_since(put.base, current(id))))
    return std::nullopt;
  const Claims claims = foresee(id, put);
  if (overlay_.full()) flusher_.flush_saves(caller);
  // Two mounts could not tell whose pending change is the later one. Of two that post at once, one sees the
  // other.
  const PendingNotice::Posted notice = engine->notice().post();
  if (!claims.in_the_way.empty() || engine->notice().posted_by_others()) return std::nullopt;

  while (true) {
    const auto earlier = overlay_.find(id);
    const ContentPtr stored = engine->read(id);
    PendingChange change{.id = id,
                         .base = Version::of(stored),
                         .notice = notice,
                         .due = os().now() + kBatchDelay,
                         .provenance = writer_.acknowledge(operation),
                         .job_rule = put.job_rule,
                         .claims = claims.values,
                         .writer = writer,
                         .writers_base = put.base.content};
    // A worker may have run a job with its old payload, and then the saver must hear of it.
    if (options_.conflict == ConflictRule::kMerge && engine->site().state.empty())
      change.merge_base = put.base.content;
    if (earlier && !earlier->is_removal()) {
      // The two saves reach the store as one, with one entry in the history.
      if (earlier->provenance.operation != operation || (put.base.content && earlier->base != change.base))
        return std::nullopt;
      if (change.merge_base) change.merge_base = earlier->merge_base;
      change.writers_base = earlier->writers_base;
      change.job_rule = earlier->job_rule;
      change.attributes = earlier->attributes;
      change.attributes.mtime.reset();
    } else if (has_changed_since(put.base, stored)) {
      return std::nullopt;
    }
    change.attributes.add(put.attributes);

    FileStat stat = usual_stat(*engine, id);
    stat.atime = stat.mtime = stat.ctime = os().wall_time();

    stat = change.attributes.applied_to(stat);
    const ContentPtr shown = earlier ? earlier->content : stored;
    change.content = std::make_shared<Content>(stat, bytes_to_batch(put, shown));
    if (!overlay_.put(std::move(change), earlier ? earlier->serial : 0)) continue;
    flusher_.wake();
    return Saved{stat};
  }
}

Outcome SavePipeline::commit(const Caller& caller, const Mutation& mutation) {
  const RecordId& id = mutation.id;
  LockPtr lock;
  const Put& put = std::get<Put>(mutation.action);
  // Only here does a field's record meet the limit on its size.
  if (!overlay_.empty() || put.presentation.is_field()) {
    const Claims claims = foresee(id, put);
    lock = writer_.lock(caller);
    flusher_.flush(CallerWithLock(caller, lock), [&](const PendingChange& change) {
      return !change.is_removal() || std::ranges::count(claims.in_the_way, change.id) > 0;
    });
  }
  Outcome outcome;
  try {
    outcome = group_.commit(CallerWithLock(caller, std::move(lock)), mutation);
    require_success(outcome);
  } catch (const Error&) {
    overlay_.announce(
        {id}, Overlay::Listing::kAsTheStoreSays);  // After a failed sync the store may have either version.
    throw;
  }
  overlay_.announce({id}, Overlay::Listing::kAsTheStoreSays);
  return outcome;
}

Saved SavePipeline::save_description(const Caller& caller, const Submission& submission,
                                     const Provenance& provenance) {
  const Description description = Description::parse(plain_text(submission.bytes));
  flusher_.flush_all(caller);
  writer_.describe(caller, description, submission.attributes, provenance);
  overlay_.announce({}, Overlay::Listing::kAsTheStoreSays);
  const auto engine = writer_.current();
  return {engine->stat(std::nullopt).value_or(writer_.root().open_directory(writer_.path()).stat())};
}

void SavePipeline::set_attributes(const Caller& caller, const SavedName& name,
                                  const AttributeChange& attributes) {
  if (!needs_no_check(caller)) writer_.current()->require_change(caller, name, attributes);
  if (!name || !overlay_.set_attributes(*name, attributes)) writer_.set_attributes(caller, name, attributes);
  if (name) overlay_.announce({*name}, Overlay::Listing::kAsTheStoreSays);
}

FileStat SavePipeline::usual_stat(CollectionWriter& engine, const SavedName& name) {
  if (const auto change = name ? overlay_.find(*name) : std::nullopt; change && change->content)
    return change->content->stat();
  if (const auto stored = engine.stat(name)) return *stored;
  // In a log or a queue, the file that will hold the record is there already.
  const Directory& root = writer_.root();
  const auto holder =
      engine.site().engine == Engine::kDocuments ? std::nullopt : root.stat_of(engine.backing_path(name));
  const FileStat model = holder ? *holder : root.open_directory(engine.site().collection).stat();
  return {.uid = model.uid,
          .gid = model.gid,
          .mode = static_cast<std::uint16_t>(S_IFREG | (model.mode & DEFFILEMODE))};
}

std::string SavePipeline::keep(const SavedName& name, const Submission& submission, const Error& error) {
  const Presentation& shown = submission.presentation;
  const std::string file =
      name && shown.is_field() ? join_path(shown.name(), shown.file_name(*name)) : file_name_of(name);
  Refusals::Subject subject{
      join_path(writer_.path(), file), writer_.path(), {::geteuid(), ::getegid(), S_IRUSR | S_IWUSR}};
  try {
    const auto engine = writer_.current();
    subject.backing_path = engine->backing_path(name);
    const auto backing = writer_.root().find_file(subject.backing_path, O_PATH);
    subject.owner = Ownership::of(usual_stat(*engine, name));
    subject.owner.acl =
        backing ? backing->acl() : writer_.root().open_directory(engine->site().collection).acl();
    if (!backing && submission.opened_as) subject.owner = *submission.opened_as;
    subject.owner.mode &= submission.attributes.mode.value_or(ALLPERMS) | S_IRUSR;
  } catch (const Error&) {
    subject.owner.mode =
        S_IRUSR | S_IWUSR;  // Whose record it is cannot be told, so it is for our own user alone.
  }
  return refusals_.add(subject, submission.bytes, error);
}

std::string SavePipeline::refuse(const SavedName& name, const Submission& submission, const Error& error) {
  if (name)
    authors_.bases.refused(authors_.bases.process(submission.thread), key_of(*name, submission.presentation));
  return keep(name, submission, error);
}

void SavePipeline::refuse_late(const PendingChange& change, const Error& error) {
  if (change.is_removal()) {
    keep(change.id, {}, Error(error.code(), std::string("not removed: ") + error.what()));
  } else {
    authors_.bases.unsaved(change.writer, key_of(change.id), change.writers_base);
    keep(change.id, {change.content->read_all(), change.attributes}, error);
  }
}

}  // namespace storhfs
