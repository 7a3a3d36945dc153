#include "fusefs/save/save_pipeline.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <algorithm>

#include "engine/collection/presentation.h"
#include "engine/collection/presented_save.h"
#include "engine/format/layout.h"
#include "engine/format/queue_format.h"
#include "engine/json/encoding.h"
#include "engine/os/access.h"
#include "engine/os/own_rights.h"
#include "engine/util/path.h"
#include "fusefs/save/limits.h"
#include "fusefs/save/unseen_settings.h"

namespace storhfs {
namespace {

bool has_changed_since(const ContentPtr& base, const ContentPtr& current) {
  return base && !has_bytes(current, base->read_all());
}

AttributeChange with_rights_of(const AttributeChange& chosen, const std::optional<Ownership>& owner) {
  if (!owner) return chosen;
  AttributeChange rights = change_to(*owner);
  rights.add(chosen);
  return rights;
}

Saved saved_by(const Outcome& outcome) { return {require_success(outcome).value_or(Version()).stat}; }

JobRule job_rule_of(const Submission& submission) {
  return submission.kind == Submission::Kind::kEdit ? JobRule::kHere : JobRule::kAnywhere;
}

std::string bytes_to_batch(const Put& put, const ContentPtr& shown) {
  return put.presentation.is_as_stored() ? put.bytes : record_after(put, shown).bytes.value_or(put.bytes);
}

}  // namespace

void SavePipeline::require_write(const Caller& caller, const RecordOrDescription& name) {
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

CurrentRecord SavePipeline::find(const RecordId& id) {
  const std::string state = site().state;
  if (ContentPtr here = current(id)) return {std::move(here), state};
  auto job = state.empty() || overlay_.find(id) ? std::nullopt : writer_.current()->image(id);
  if (!job || job->state == state) return {};
  return {std::make_shared<Content>(FileStat(), std::move(job->bytes)), job->state};
}

ProcessPtr SavePipeline::writer_of(const Submission& submission) {
  const ProcessPtr& writer = submission.authorship.writer;
  return writer ? writer : authors_.holdings.writer(submission.submitter);
}

SaveCase SavePipeline::case_of(const RecordId& id, const Submission& submission) {
  const Site here = site();
  const ProcessPtr writer = writer_of(submission);
  SaveCase save{submission, HoldKeys::of(here.collection, id, submission.presentation), here.state};
  save.known = authors_.holdings.recall(writer, save.keys);
  // A guess that is accepted or refused would tell what the record has.
  if (const auto teller = save.known.loaded_by;
      teller && !may_access(*teller, writer_.root(), writer_.current()->backing_path(id), R_OK))
    save.known.loaded = nullptr;
  save.is_submitted_by_writer =
      !submission.is_renamed || writer == authors_.holdings.process(submission.submitter);
  return save;
}

Put SavePipeline::put_of(const Submission& submission) const {
  return {.bytes = plain_text(submission.bytes),
          .attributes = submission.attributes,
          .job_rule = job_rule_of(submission),
          .presentation = submission.presentation};
}

SavePipeline::Judged SavePipeline::judge(const RecordId& id, const Submission& submission) {
  Judged judged{put_of(submission)};
  Put& put = judged.put;
  if (const auto removed = own_removal(id, submission))
    put.attributes = with_rights_of(put.attributes, removed->owner);
  const bool follows_rule = options_.conflict != ConflictRule::kOverwrite &&
                            submission.kind != Submission::Kind::kMove && !submission.appended_from;
  const auto save = follows_rule ? std::optional(case_of(id, submission)) : std::nullopt;
  if (save)
    authors_.holdings.rethrow_if_refused(authors_.holdings.process(submission.submitter), save->keys.file,
                                         submission.bytes);
  if (!submission.is_exclusive && !(save && save->has_history())) return judged;

  const CurrentRecord& stored = judged.stored.emplace(find(id));
  const ContentPtr here = stored.state == site().state ? stored.content : nullptr;
  judged.expected = Expected::exactly(Version::of(here));
  // cp creates a file exclusively if it finds none, and that puts a job in this state. But so does `mv -n`
  // from another filesystem, which must leave a worker its job.
  const bool is_claimed_unseen =
      stored.state == layout::kJobStates[kProcessing] && save && save->held().empty();
  if (submission.is_exclusive && (here || (stored.content && (submission.is_renamed || is_claimed_unseen))))
    throw Error(EEXIST, here ? "someone else has created the record meanwhile"
                             : "the job is in " + stored.state + "/");
  if (!save || !save->has_history()) return judged;

  judged.plan = plan_save(*save, put.bytes, stored, options_.conflict, [&] {
    if (put.presentation.is_field()) {
      record_after(put, here);
    } else {
      writer_.current()->check_format(id, put.bytes);
    }
  });
  if (auto& text = judged.plan->text) put.unmerged = std::exchange(put.bytes, std::move(*text));
  judged.plan->leaves_alone = judged.plan->leaves_alone && here;
  return judged;
}

ContentPtr SavePipeline::as_stored(const RecordId& id, const ContentPtr& text,
                                   const Presentation& presentation) {
  try {
    std::string record = text->read_all();
    if (presentation.is_field()) record = record_with_field_text(presentation, record, current(id));
    const auto form = writer_.current()->check_format(id, record);
    const ContentPtr shown =
        form ? presentation.content_of(std::make_shared<Content>(FileStat(), *form)) : nullptr;
    return shown ? shown : text;
  } catch (const Error&) {
    return text;  // The record is gone already.
  }
}

void SavePipeline::accept(const RecordId& id, const Submission& submission, const Judged& judged,
                          const std::optional<FileStat>& replaced, const Saved& saved) {
  const Site here = site();
  const HoldKeys keys = HoldKeys::of(here.collection, id, submission.presentation);
  Acceptance acceptance{Acceptance::Kind::kNothing};
  if (judged.plan) {
    acceptance = judged.plan->acceptance;
  } else if (options_.conflict != ConflictRule::kOverwrite) {
    const bool creates = !replaced && submission.kind != Submission::Kind::kMove;
    acceptance = creates ? acceptance_of_new_record(judged.put.bytes, here.state) : Acceptance();
  }
  acceptance.step = {replaced, saved.stat};
  // A log or a queue stores values as PHP would, which must not pass for someone else's change.
  if (acceptance.save && here.layout().is_ledger)
    acceptance.save =
        HeldVersion::of(as_stored(id, acceptance.save->content(), submission.presentation), here.state);
  authors_.holdings.accepted(writer_of(submission), keys, acceptance);
}

SavePipeline::Claims SavePipeline::foresee(const RecordId& id, const Put& put) {
  const auto engine = writer_.current();
  if (put.presentation.is_as_stored() && !put.base) return claims_of(*engine, id, put.bytes, put);
  // A mistake in the text comes before a conflict.
  if (put.presentation.is_whole()) engine->check_format(id, put.bytes);
  const std::string record = record_after(put, current(id)).bytes.value_or(put.bytes);
  require_size(record.size());
  return claims_of(*engine, id, record, put);
}

void SavePipeline::check_field(const RecordId& id, const Submission& submission) {
  const std::string text = plain_text(submission.bytes);
  // More often than not, the command that was to write it has failed.
  if (text.empty())
    throw ContentError({}, "the file was left empty; for an empty string, write a newline", true);
  try {
    if (const Judged judged = judge(id, submission); !judged.plan || !judged.plan->leaves_alone)
      foresee(id, judged.put);
  } catch (const ContentError& error) {
    if (!field_text_may_go_on(submission.presentation, text, current(id))) throw;
    throw error.for_now();
  } catch (const SaveRefused& refused) {
    // The rest of the text may yet make it one that was read, or the one that is stored.
    std::vector<HeldVersion> versions = case_of(id, submission).held();
    if (const ContentPtr shown = submission.presentation.content_of(current(id)))
      versions.push_back(HeldVersion::of(shown, {}));
    if (std::ranges::none_of(versions, [&](const HeldVersion& version) {
          return version.content()->stat().size > text.size() &&
                 version.content()->read(0, text.size()) == text;
        }))
      throw;
    throw ContentError({}, refused.what(), true);
  }
}

/// For the saves that the rule has not judged, since their writer read nothing.
void SavePipeline::require_still_here(const RecordId& id, const Submission& submission) {
  const std::string state = site().state;
  if (!state.empty() && job_rule_of(submission) == JobRule::kHere && !current(id))
    throw job_left_while_open(state);
  if (submission.appended_from.value_or(0) > 0 && options_.conflict != ConflictRule::kOverwrite &&
      !current(id))
    throw Error(EBADMSG, "the record was deleted while it was open for appending");
}

Description SavePipeline::description_of(const Submission& submission) {
  const std::string text = plain_text(submission.bytes);
  Description description = Description::parse(text);
  const auto current = writer_.stored_description();
  if (!current || options_.conflict == ConflictRule::kOverwrite) return description;
  std::vector<ContentPtr> read;
  const HoldKeys keys = HoldKeys::of_description(writer_.path());
  const SaveCase save{submission, keys, {}, authors_.holdings.recall(writer_of(submission), keys)};
  std::ranges::transform(save.known.is_anonymous ? save.opened_in_session() : save.held(),
                         std::back_inserter(read), &HeldVersion::content);
  require_no_unseen_loss(text, current->bytes, read);
  return description;
}

void SavePipeline::check(const RecordOrDescription& name, const Submission& submission) {
  if (!name) {
    description_of(submission);
  } else if (submission.presentation.is_field()) {
    check_field(*name, submission);
  } else if (const Judged judged = judge(*name, submission); !judged.plan || !judged.plan->leaves_alone) {
    foresee(*name, judged.put);
    require_still_here(*name, submission);
  }
}

Saved SavePipeline::save(const Caller& caller, const RecordOrDescription& name,
                         const Submission& submission) {
  if (name) {
    ledger_rights_.require_kept_private(submission.submitter, *name, submission.attributes);
  } else {
    // First, since its other threads may save a record as soon as there is a log or queue.
    authors_.makers.saved(authors_.holdings.process(submission.submitter), site(), name);
  }
  Saved saved;
  Submission dressed = submission;
  if (name) dressed.attributes = with_rights_of(submission.attributes, former_rights(*name, submission));
  const auto save_in = [&](const OperationPtr& operation) {
    const Provenance provenance{operation, submission.moved_from};
    saved = name ? save_record(caller, *name, dressed, provenance)
                 : save_description(caller, submission, provenance);
    saved.operation = operation;
  };
  if (submission.continues && submission.continues->user == caller.uid()) {
    save_in(submission.continues);
  } else {
    authors_.operations.run(
        caller, {OperationTracker::Change::Kind::kSave, site().collection, name, submission.moved_from},
        save_in);
  }
  if (name) authors_.makers.saved(authors_.holdings.process(submission.submitter), site(), name);
  return saved;
}

Saved SavePipeline::save_record(const Caller& caller, const RecordId& id, const Submission& submission,
                                const Provenance& provenance) {
  if (!submission.presentation.is_whole() && !current(id)) throw Error(ESTALE, "the record was removed");
  overlay_.cancel_removal(id);
  if (const AttributeChange& chosen = submission.attributes;
      chosen.changes_rights() && !needs_no_check(caller))
    writer_.current()->require_change(
        caller, id, {.mode = chosen.mode, .uid = chosen.uid, .gid = chosen.gid, .acl = chosen.acl});
  if (submission.appended_from) return append(caller, id, submission, provenance);

  LockPtr lock;
  // At first without the lock. If the record changes before the commit, the save is judged again under it.
  for (int attempt = 1;; ++attempt) {
    const CallerWithLock saver(caller, lock);
    const Judged judged = judge(id, submission);
    os().reach(Point::kSaveJudged);
    // Against another mount's pending change, only a real save holds.
    if (judged.plan && judged.plan->leaves_alone && judged.stored &&
        !writer_.current()->pending_flag().is_raised_by_others()) {
      Saved saved{judged.stored->content->stat()};
      accept(id, submission, judged, saved.stat, saved);
      return saved;
    }
    if (const auto saved = add_to_batch(saver, id, submission, judged, provenance.operation)) return *saved;
    // What a commit expects says nothing of a job in another state.
    if (lock || !judged.stored || judged.stored->state == site().state) {
      const Outcome outcome = commit(saver, {id, judged.put, judged.expected, provenance});
      if (!std::holds_alternative<Conflict>(outcome) || attempt == save_limits::kMostAttempts) {
        const Saved saved = saved_by(outcome);
        if (const auto* applied = std::get_if<Applied>(&outcome)) {
          accept(id, submission, judged, VersionStep::of(*applied).before, saved);
        } else if (judged.plan) {
          accept(id, submission, judged, saved.stat, saved);
        }
        if (const std::string warning = warning_of(outcome); !warning.empty()) {
          const std::string shown = join_path(writer_.path(), id.file_name());
          authors_.notes.set(shown, writer_.current()->backing_path(id),
                             {fmt::format("{}: saved, but {}", shown, warning)});
        }
        return saved;
      }
    }
    if (!lock) {
      foresee(id, judged.put);  // What is broken need not wait.
      lock = writer_.lock(caller);
    }
  }
}

Saved SavePipeline::append(const Caller& caller, const RecordId& id, const Submission& submission,
                           const Provenance& provenance) {
  check(id, submission);  // What is unfinished or broken need not wait for the lock.
  const CallerWithLock holder(caller, writer_.lock(caller));
  flusher_.flush_saves(holder);
  require_still_here(id, submission);
  const ContentPtr stored = writer_.current()->read(id);
  if (stored) require_size(stored->stat().size);
  const ContentPtr shown = submission.presentation.content_of(stored);
  auto bytes = shown ? appended_to(shown->read_all(), submission) : std::nullopt;
  Submission whole = submission;
  if (bytes) whole.bytes = *bytes;
  const Put put = put_of(whole);
  return {saved_by(commit(holder, {id, put, Expected::exactly(Version::of(stored)), provenance})).stat,
          std::move(bytes)};
}

/// Null unless the save may wait in a batch.
std::shared_ptr<CollectionWriter> SavePipeline::engine_to_batch_for(const Submission& submission,
                                                                    const Judged& judged) {
  if (options_.commit != CommitMode::kBatch) return nullptr;
  // Only a commit can tell that a job which was judged is still in that state.
  const bool is_judged_job = judged.stored && judged.stored->content && !site().state.empty();
  const bool must_find_name_free = submission.is_exclusive && submission.is_renamed;
  if (submission.kind == Submission::Kind::kMove || judged.put.unmerged ||
      !judged.put.presentation.is_whole() || must_find_name_free || is_judged_job)
    return nullptr;
  const auto engine = writer_.find_current();
  return engine && !engine->import_flag().is_raised_by_others() ? engine : nullptr;
}

/// Empty if the save must be committed at once.
std::optional<Saved> SavePipeline::add_to_batch(const Caller& caller, const RecordId& id,
                                                const Submission& submission, const Judged& judged,
                                                const OperationPtr& operation) {
  const Put& put = judged.put;
  const auto engine = engine_to_batch_for(submission, judged);
  if (!engine) return std::nullopt;
  const ContentPtr judged_on = judged.stored ? judged.stored->content : nullptr;
  const std::optional<HeldVersion> held = judged.plan ? judged.plan->base : std::nullopt;
  const Claims claims = foresee(id, put);
  if (overlay_.full()) flusher_.flush_saves(caller);
  const auto admitted = overlay_.admit();
  if (!admitted) return std::nullopt;
  // Two mounts could not tell whose pending change is the later one. Of two that post at once, one sees the
  // other.
  const PendingFlag::Raised flag = engine->pending_flag().raise();
  if (!claims.in_the_way.empty() || engine->pending_flag().is_raised_by_others()) return std::nullopt;

  while (true) {
    const auto earlier = overlay_.find(id);
    const ContentPtr stored = engine->read(id);
    PendingChange change{.id = id,
                         .base = Version::of(stored),
                         .flag = flag,
                         .due = os().now() + save_limits::kBatchDelay,
                         .provenance = writer_.acknowledge(operation),
                         .job_rule = put.job_rule,
                         .claims = claims.values,
                         .writer = writer_of(submission),
                         .writers_base = held};
    // A worker may have run a job with its old payload, and then the saver must hear of it.
    if (options_.conflict == ConflictRule::kMerge && engine->site().state.empty() && held)
      change.merge_base = judged_on;
    if (earlier && !earlier->is_removal()) {
      // The two saves reach the store as one, with one entry in the history.
      if (earlier->provenance.operation != operation || (judged.stored && earlier->base != change.base))
        return std::nullopt;
      change.take_place_of(*earlier);
    } else if (judged.stored && (judged_on ? has_changed_since(judged_on, stored) : stored != nullptr)) {
      return std::nullopt;
    }
    change.attributes.add(put.attributes);

    FileStat stat = usual_stat(*engine, id);
    stat.atime = stat.mtime = stat.ctime = os().wall_time();

    stat = change.attributes.applied_to(stat);
    const ContentPtr shown = earlier ? earlier->content : stored;
    change.content = std::make_shared<Content>(stat, bytes_to_batch(put, shown));
    change.provenance.room =
        history_.promise_room(change.content->stat().size + stat_if_any(stored).value_or(FileStat()).size);
    if (!overlay_.put(std::move(change), earlier ? earlier->serial : 0)) continue;
    flusher_.wake();
    accept(id, submission, judged, stat_if_any(shown), {stat});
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
    flusher_.flush_saves(caller);  // Most of them, in batches that let the application in.
    lock = writer_.lock(caller);
    flusher_.flush(CallerWithLock(caller, lock), [&](const PendingChange& change) {
      return !change.is_removal() || std::ranges::count(claims.in_the_way, change.id) > 0;
    });
  }
  Outcome outcome;
  try {
    outcome = group_.commit(CallerWithLock(caller, std::move(lock)), mutation);
    if (!std::holds_alternative<Conflict>(outcome)) require_success(outcome);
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
  const Description description = description_of(submission);
  flusher_.flush_all(caller);
  writer_.describe(caller, description, submission.attributes, provenance);
  overlay_.announce({}, Overlay::Listing::kAsTheStoreSays);
  const auto engine = writer_.current();
  return {engine->stat(std::nullopt).value_or(writer_.root().open_directory(writer_.path()).stat())};
}

void SavePipeline::set_attributes(const Caller& caller, const RecordOrDescription& name,
                                  const AttributeChange& attributes) {
  if (!needs_no_check(caller)) writer_.current()->require_change(caller, name, attributes);
  if (name) ledger_rights_.require_unchanged(caller, *name, attributes);
  if (!name || !overlay_.set_attributes(*name, attributes)) writer_.set_attributes(caller, name, attributes);
  if (name) overlay_.announce({*name}, Overlay::Listing::kAsTheStoreSays);
}

FileStat SavePipeline::usual_stat(CollectionWriter& engine, const RecordOrDescription& name) {
  if (const auto change = name ? overlay_.find(*name) : std::nullopt; change && change->content)
    return change->content->stat();
  if (const auto stored = engine.stat(name)) return *stored;
  // In a log or a queue, the file that will hold the record is there already.
  const Directory& root = writer_.root();
  const auto holder =
      engine.site().layout().is_ledger ? root.stat_of(engine.backing_path(name)) : std::nullopt;
  const FileStat model = holder ? *holder : root.open_directory(engine.site().collection).stat();
  return {.uid = model.uid,
          .gid = model.gid,
          .mode = static_cast<std::uint16_t>(S_IFREG | (model.mode & DEFFILEMODE))};
}

std::optional<mode_t> SavePipeline::private_mode(const RecordOrDescription& name, mode_t asked) {
  const mode_t withheld = ((asked & S_IRGRP) == 0 ? S_IRWXG : 0) | ((asked & S_IROTH) == 0 ? S_IRWXO : 0);
  if (withheld == 0) return std::nullopt;
  const auto engine = writer_.current();
  // Many tools create a file as 0600 and open it up later, which a record of a log or queue cannot follow.
  if (name && engine->site().layout().is_ledger) return std::nullopt;
  const auto former = name ? former_rights(*name, {}) : std::nullopt;
  // The old versions of a record with an ACL show as 0600, which a cp from there asks for.
  if (name) {
    const auto stored = writer_.root().find_file(engine->backing_path(name), O_PATH);
    const auto last = stored ? Ownership::of(*stored) : former_rights_.of(*name);
    if (last && !last->acl.empty()) return std::nullopt;
  }
  const mode_t usual = former ? former->mode : usual_stat(*engine, name).permissions();
  // Even if that is the usual mode: tar opens the directory at its end, when a batch may still be waiting.
  return usual & ~withheld;
}

std::string SavePipeline::keep(const RecordOrDescription& name, const Submission& submission,
                               const Error& error, RefusedEdit edit) {
  const Presentation& shown = submission.presentation;
  const std::string file = name && !shown.is_whole() ? shown.path_of(*name) : file_name_of(name);
  Refusals::Subject subject{join_path(writer_.path(), file),
                            writer_.path(),
                            {::geteuid(), ::getegid(), S_IRUSR | S_IWUSR},
                            std::move(edit)};
  subject.edit.path = join_path(writer_.path(), file_name_of(name));
  if (name && shown.is_field()) subject.edit.field = shown.field();
  try {
    const auto engine = writer_.current();
    subject.backing_path = engine->backing_path(name);
    const auto backing = writer_.root().find_file(subject.backing_path, O_PATH);
    subject.owner = Ownership::of(usual_stat(*engine, name));
    subject.owner.acl =
        backing ? backing->acl() : writer_.root().open_directory(engine->site().collection).acl();
    if (const auto former = name ? former_rights(*name, submission) : std::nullopt) subject.owner = *former;
    if (!backing && submission.opened_as) subject.owner = *submission.opened_as;
    subject.owner.mode &= submission.attributes.mode.value_or(ALLPERMS) | S_IRUSR;
    if (shuts_out_more(changed_by(subject.owner, submission.attributes), subject.owner))
      subject.owner.mode &= S_IRWXU;
  } catch (const Error&) {
    subject.owner.mode =
        S_IRUSR | S_IWUSR;  // Whose record it is cannot be told, so it is for our own user alone.
  }
  return refusals_.add(subject, submission.bytes, error);
}

RefusedEdit SavePipeline::edit_of(const RecordId& id, const Submission& submission, const Error& error) {
  RefusedEdit edit;
  if (const auto* refused = dynamic_cast<const SaveRefused*>(&error)) edit.open = refused->fields().open;
  try {
    const SaveCase save = case_of(id, submission);
    std::vector<HeldVersion> versions = save.held();
    if (versions.empty()) versions = save.opened_in_session();
    if (const ContentPtr now = versions.empty() ? find(id).content : nullptr)
      versions.push_back(HeldVersion::of(submission.presentation.content_of(now), {}));
    if (std::ssize(versions) > save_limits::kMostBases)
      versions.erase(versions.begin() + 1, versions.end() - save_limits::kMostBases + 1);
    for (const HeldVersion& version : versions)
      edit.bases.push_back(version.content() ? version.content()->read_all() : "");
  } catch (const Error&) {
    edit.bases.clear();  // Then every field that differs is the writer's to decide.
  }
  return edit;
}

std::optional<SessionHold::Removal> SavePipeline::own_removal(const RecordId& id,
                                                              const Submission& submission) {
  const Site here = site();
  const ProcessPtr saver = authors_.holdings.process(submission.submitter);
  auto removal = authors_.holdings.removal_by(saver, HoldKeys::of(here.collection, id).record);
  return removal && removal->version.state == here.state && !find(id).content ? std::move(removal)
                                                                              : std::nullopt;
}

std::optional<Ownership> SavePipeline::former_rights(const RecordId& id, const Submission& submission) {
  if (submission.kind != Submission::Kind::kNewFile || site().layout().is_ledger) return std::nullopt;
  former_rights_.catch_up();
  auto former = former_rights_.of_private(id);
  return former && !current(id) && !writer_.current()->stat(id) ? std::move(former) : std::nullopt;
}

/// A removal that was carried out at once has turned out to be the first half of a save, which was refused.
void SavePipeline::put_back(const RecordId& id, const Submission& submission) {
  const auto removed = own_removal(id, submission);
  if (!removed || !removed->was_at_once) return;
  const Caller caller(submission.submitter.user, ::getegid(), submission.submitter.thread);
  const OperationTracker::Change change{OperationTracker::Change::Kind::kSave, site().collection, id};
  authors_.operations.run(caller, change, [&](const OperationPtr& operation) {
    if (overlay_.put({.id = id,
                      .flag = writer_.current()->pending_flag().raise(),
                      .due = os().now(),
                      .provenance = writer_.acknowledge(operation),
                      .content = std::make_shared<Content>(removed->version.content()->stat(),
                                                           removed->version.content()->read_all()),
                      .attributes = with_rights_of({}, removed->owner),
                      .job_rule = JobRule::kNotElsewhere,
                      .schema_rule = SchemaRule::kWaived},
                     0))
      flusher_.wake();
  });
  authors_.holdings.accepted(authors_.holdings.process(submission.submitter),
                             HoldKeys::of(site().collection, id), {Acceptance::Kind::kNothing});
}

std::string SavePipeline::refuse(const RecordOrDescription& name, const Submission& submission,
                                 const Error& error) {
  if (!name) return keep(name, submission, error, {});
  std::string refusal = keep(name, submission, error,
                             submission.bytes.empty() ? RefusedEdit() : edit_of(*name, submission, error));
  Holdings& holdings = authors_.holdings;
  const HoldKeys keys = HoldKeys::of(site().collection, *name, submission.presentation);
  const auto* refused = dynamic_cast<const SaveRefused*>(&error);
  holdings.refused(
      writer_of(submission), keys, submission.bytes,
      refused != nullptr && !refused->fields().is_for_state ? &refused->fields().conflicts : nullptr);
  const bool may_fall_back = submission.is_renamed || submission.is_made_anew;
  holdings.refuse_once_more(
      holdings.process(submission.submitter), keys.file, submission.bytes,
      refused != nullptr && may_fall_back ? std::make_exception_ptr(*refused) : nullptr);
  try {
    // A file that was open before the removal is no second half of it.
    if (error.code() != ESTALE) put_back(*name, submission);
  } catch (const Error& failure) {
    keep(name, {}, Error(failure.code(), std::string("removed, and not put back: ") + failure.what()), {});
  }
  return refusal;
}

void SavePipeline::refuse_late(const PendingChange& change, const Error& error) {
  if (change.is_removal()) {
    keep(change.id, {}, Error(error.code(), std::string("not removed: ") + error.what()), {});
    return;
  }
  authors_.holdings.unsaved(change.writer, HoldKeys::of(site().collection, change.id).record,
                            change.writers_base);
  RefusedEdit edit;
  if (change.merge_base) edit.bases.push_back(change.merge_base->read_all());
  keep(change.id, {change.content->read_all(), change.attributes}, error, std::move(edit));
}

}  // namespace storhfs
