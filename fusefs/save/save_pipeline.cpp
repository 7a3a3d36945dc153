#include "fusefs/save/save_pipeline.h"

#include "engine/documents/document_transaction.h"
#include "engine/json/encoding.h"
#include "engine/os/access.h"
#include "engine/util/path.h"

#include <fcntl.h>
#include <algorithm>

namespace storhfs {
namespace {

constexpr Duration kBatchDelay = std::chrono::milliseconds(150);

class PutBackRefused : public Error {
 public:
  PutBackRefused()
      : Error(
            EBUSY,
            "the backup from before a refused save was not put back, because the record has changed since") {}
};

JobRule job_rule_of(const Submission& submission) {
  return submission.kind == Submission::Kind::kEdit ? JobRule::kHere : JobRule::kAnywhere;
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
                                             std::string_view text) {
  while (true) {
    const std::uint64_t finished = overlay_.finished();
    Claims claims{engine.check(id, text), {}};
    overlay_.require_unclaimed(id, claims.values);
    const auto taken = std::ranges::find_if(claims.values, [&](const UniqueClaim& claim) {
      if (claim.holder) claims.in_the_way.push_back(*claim.holder);
      return claim.holder && !overlay_.find(*claim.holder);
    });
    if (finished != overlay_.finished())
      continue;  // A change went from the overlay to the store between the looks.
    if (taken != claims.values.end()) throw taken->clash_with(claims.in_the_way.back());
    return claims;
  }
}

void SavePipeline::check(const SavedName& name, std::string_view bytes) {
  if (!name) {
    Description::parse(plain_text(bytes));
  } else if (!put_backs_.expects(*name, bytes, os().now())) {
    claims_of(*writer_.current(), *name, plain_text(bytes));
  }
}

ContentPtr SavePipeline::check_put_back(const RecordId& id, std::string_view bytes) {
  if (!put_backs_.expects(id, bytes, os().now())) return nullptr;
  const ContentPtr stored = current(id);
  if (!stored) return nullptr;
  // It stays expected, because an editor whose rename fails tries a copy next.
  if (stored->stat().size != bytes.size() || stored->read_all() != bytes) throw PutBackRefused();
  put_backs_.forget(id);
  // Against another mount's pending change, only a real save holds.
  return writer_.current()->notice().posted_by_others() ? nullptr : stored;
}

Saved SavePipeline::save(const Caller& caller, const SavedName& name, const Submission& submission) {
  if (!name) return save_description(caller, submission);
  const RecordId id = *name;
  overlay_.cancel_removal(id);
  if (const AttributeChange& chosen = submission.attributes;
      chosen.changes_rights() && !needs_no_check(caller))
    writer_.current()->require_change(
        caller, id, {.mode = chosen.mode, .uid = chosen.uid, .gid = chosen.gid, .acl = chosen.acl});
  if (submission.appended_from) return append(caller, id, submission);

  const bool is_move = submission.kind == Submission::Kind::kMove;
  // The record may be too corrupt to be saved, and yet an editor must be able to leave it as it was.
  if (const ContentPtr unharmed = is_move ? nullptr : check_put_back(id, submission.bytes))
    return {unharmed->stat()};

  Put put{plain_text(submission.bytes), submission.attributes, job_rule_of(submission)};
  auto saved =
      options_.commit == CommitMode::kBatch && !is_move ? add_to_batch(caller, id, put) : std::nullopt;
  if (!saved) saved = commit(caller, id, std::move(put), Expected::anything());
  put_backs_.forget(id);
  return *saved;
}

Saved SavePipeline::append(const Caller& caller, const RecordId& id, const Submission& submission) {
  check(id, submission.bytes);  // What is unfinished or broken need not wait for the lock.
  const CallerWithLock holder(caller, writer_.lock(caller));
  flusher_.flush_saves(holder);
  const ContentPtr stored = writer_.current()->read(id);
  if (stored) require_size(stored->stat().size);
  auto bytes = stored ? appended_to(stored->read_all(), submission) : std::nullopt;
  const Saved saved =
      commit(holder, id,
             {plain_text(bytes ? *bytes : submission.bytes), submission.attributes, job_rule_of(submission)},
             Expected::exactly(Version::of(stored)));
  put_backs_.forget(id);
  return {saved.stat, std::move(bytes)};
}

/// Empty if the save must be committed at once.
std::optional<Saved> SavePipeline::add_to_batch(const Caller& caller, const RecordId& id, const Put& put) {
  const auto engine = writer_.find_current();
  if (!engine) return std::nullopt;
  const Claims claims = claims_of(*engine, id, put.bytes);
  if (overlay_.full()) flusher_.flush_saves(caller);
  // Two mounts could not tell whose pending change is the later one. Of two that post at once, one sees the
  // other.
  const PendingNotice::Posted notice = engine->notice().post();
  if (!claims.in_the_way.empty() || engine->notice().posted_by_others()) return std::nullopt;

  while (true) {
    const auto earlier = overlay_.find(id);
    PendingChange change{.id = id,
                         .base = Version::of(engine->read(id)),
                         .notice = notice,
                         .due = os().now() + kBatchDelay,
                         .job_rule = put.job_rule,
                         .claims = claims.values};
    if (earlier && !earlier->is_removal()) {
      // The two saves reach the store as one.
      change.job_rule = earlier->job_rule;
      change.attributes = earlier->attributes;
      change.attributes.mtime.reset();
    }
    change.attributes.add(put.attributes);

    FileStat stat = usual_stat(*engine, id);
    stat.atime = stat.mtime = stat.ctime = os().wall_time();
    if (change.base) stat.mtime = mtime_after(change.base->stat.mtime, stat.mtime);
    stat = change.attributes.applied_to(stat);
    change.content = std::make_shared<Content>(stat, put.bytes);
    if (!overlay_.put(std::move(change), earlier ? earlier->serial : 0)) continue;
    flusher_.wake();
    return Saved{stat};
  }
}

Saved SavePipeline::commit(const Caller& caller, const RecordId& id, Put put, const Expected& expected) {
  LockPtr lock;
  if (!overlay_.empty()) {
    const Claims claims = claims_of(*writer_.current(), id, put.bytes);
    lock = writer_.lock(caller);
    flusher_.flush(CallerWithLock(caller, lock), [&](const PendingChange& change) {
      return !change.is_removal() || std::ranges::count(claims.in_the_way, change.id) > 0;
    });
  }
  std::optional<Version> stored;
  try {
    stored = require_success(
        writer_.commit(CallerWithLock(caller, std::move(lock)), {id, std::move(put), expected}));
  } catch (const Error&) {
    overlay_.announce(
        {id}, Overlay::Listing::kAsTheStoreSays);  // After a failed sync the store may have either version.
    throw;
  }
  overlay_.announce({id}, Overlay::Listing::kAsTheStoreSays);
  return {stored.value_or(Version()).stat};
}

Saved SavePipeline::save_description(const Caller& caller, const Submission& submission) {
  const Description description = Description::parse(plain_text(submission.bytes));
  flusher_.flush_all(caller);
  writer_.describe(caller, description, submission.attributes);
  overlay_.announce({}, Overlay::Listing::kAsTheStoreSays);
  const auto engine = writer_.current();
  return {engine->stat(std::nullopt).value_or(writer_.root().open_directory(writer_.path()).stat())};
}

void SavePipeline::set_attributes(const Caller& caller, const SavedName& name,
                                  const AttributeChange& attributes) {
  if (!needs_no_check(caller)) writer_.current()->require_change(caller, name, attributes);
  if (!name || !overlay_.set_attributes(*name, attributes))
    writer_.current()->set_attributes(caller, name, attributes);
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
  Refusals::Subject subject{join_path(writer_.path(), file_name_of(name)),
                            writer_.path(),
                            {::geteuid(), ::getegid(), S_IRUSR | S_IWUSR}};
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

std::string SavePipeline::refuse(const SavedName& name, const Submission& submission, const Error& error,
                                 std::optional<std::uint64_t> base) {
  if (name && dynamic_cast<const PutBackRefused*>(&error) == nullptr)
    put_backs_.refused(*name, base, os().now());
  return keep(name, submission, error);
}

void SavePipeline::refuse_late(const PendingChange& change, const Error& error) {
  if (change.is_removal()) {
    keep(change.id, {}, Error(error.code(), std::string("not removed: ") + error.what()));
  } else {
    keep(change.id, {change.content->read_all(), change.attributes}, error);
  }
}

}  // namespace storhfs
