#include "engine/bulk/restore/restore_writer.h"

#include <algorithm>

#include "engine/backup/store_id.h"
#include "engine/bulk/restore/restored_rights.h"
#include "engine/bulk/restore/unfinished_queues.h"
#include "engine/collection/discreet_reason.h"
#include "engine/durable/state_directory.h"
#include "engine/format/layout.h"
#include "engine/json/encoding.h"
#include "engine/os/access.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

bool is_empty_store(const Directory& root) {
  return std::ranges::all_of(root.names(""), [](const std::string& name) {
    return name == StateDirectory::kName || name == "lost+found";
  });
}

/// A copy that another user has made is all theirs, and with that owner it could lock the application out.
bool may_keep_owners(const Caller& caller, const Directory& root, const std::string& path,
                     const RestoreSource& source) {
  if (caller.uid() != 0 || ::geteuid() != 0) return false;
  const uid_t owner =
      root.open_directory(root.find_directory(path) ? path : std::string(parent_path(path))).stat().uid;
  return owner == 0 || owner == source.directories().at("").owner.uid;
}

}  // namespace

RestoreWriter::RestoreWriter(const Caller& caller, BulkTarget& target, const RestoreSource& source,
                             const RestoreRequest& request, const RestorePlan& plan, Setting setting)
    : target_(target),
      source_(source),
      request_(request),
      setting_(setting),
      operation_(Operation::start(root().os().wall_time(), caller.uid(), "storhfs restore")),
      keeps_owners_(may_keep_owners(caller, root(), request.path, source)),
      adopts_store_id_(plan.adopts_store_id) {
  for (const DirectoryPlan& directory : plan.directories) {
    if (directory.is_new || directory.first_description || directory.needs_hidden_directories ||
        !directory.closing.empty() || !directory.closing_of_files.empty())
      steps_.push_back({Work::kPrepare, &directory});
    if (const auto& site = directory.site; site && site->layout().has_jobs() && directory.source != nullptr)
      queues_.insert(site->collection);
    if (!directory.removals.empty()) steps_.push_back({Work::kRemove, &directory});
    if (!directory.writes.empty()) steps_.push_back({Work::kWrite, &directory});
    if (directory.last_description || (setting == Setting::kNewRoot && directory.first_description))
      steps_.push_back({Work::kDescribe, &directory});
  }
  // Inner directories go first.
  const std::size_t others = steps_.size();
  for (const DirectoryPlan& directory : plan.directories) {
    if (directory.is_to_go())
      steps_.insert(steps_.begin() + static_cast<std::ptrdiff_t>(others), {Work::kDissolve, &directory});
  }
  if (keeps_owners_ && request.path.empty() && is_empty_store(root()))
    source.directories().at("").owner.give_to(root(), 0);
  if (steps_.empty()) {
    finish();
    return;
  }
  // A second run knows a new ROOT by its state directory.
  if (setting == Setting::kNewRoot) std::ignore = StateDirectory(target.workspace().tree()).directory("");
  // Or the first commit would write out the source's copy too, under the lock.
  root().open_directory("", O_RDONLY).sync_filesystem();
}

void RestoreWriter::finish() const {
  for (const std::string& queue : queues_) UnfinishedQueues(target_.workspace().tree()).remove(queue);
  if (adopts_store_id_) adopt_store_id(target_.workspace().tree(), request_.store_id);
}

AttributeChange RestoreWriter::attributes_of_new(const Caller& caller, const Ownership& copied,
                                                 gid_t usual) const {
  const Ownership owner = keeps_owners_ ? copied : in_group(caller, copied, usual);
  AttributeChange attributes{.mode = owner.mode & ACCESSPERMS};
  if (!owner.acl.empty()) attributes.acl = owner.acl;
  if (keeps_owners_) {
    attributes.add({.uid = owner.uid, .gid = owner.gid});
  } else {
    attributes.mode = (owner.mode & ACCESSPERMS) | S_IRUSR | S_IWUSR;
    if (owner.gid != usual) attributes.gid = owner.gid;
  }
  return attributes;
}

gid_t RestoreWriter::group_of(const DirectoryPlan& directory) const {
  return root().open_directory(directory.site ? directory.site->collection : directory.path).stat().gid;
}

void RestoreWriter::describe(const Caller& caller, const DirectoryPlan& directory,
                             const Description& description) {
  const auto& copy = directory.source->description;
  target_.writer(directory.path)
      .describe(caller, description,
                directory.is_new && copy ? attributes_of_new(caller, copy->owner, group_of(directory))
                                         : AttributeChange(),
                {operation_});
  target_.announce(directory.path, {});
}

AttributeChange RestoreWriter::closing_for(const Caller& caller, const std::string& path,
                                           const Ownership& copied) const {
  return closing_of_directory(caller, Ownership::of(root().open_directory(path)), copied);
}

void RestoreWriter::close(const std::string& path, const AttributeChange& closing) const {
  if (closing.empty()) return;
  const Directory directory = root().open_directory(path, O_RDONLY);
  directory.apply(closing);
  directory.sync();
}

void RestoreWriter::prepare(const Caller& caller, const DirectoryPlan& directory) {
  if (directory.site && !directory.site->state.empty()) return;
  const Ownership& copied = directory.source->owner;
  // Or a second run would leave the empty queue alone.
  if (directory.site && directory.site->layout().has_jobs())
    UnfinishedQueues(target_.workspace().tree()).add(directory.path);
  target_.make_directory(caller, directory.path, [&](const Directory& above) {
    return keeps_owners_ ? copied : like_parent(caller, Ownership::of(above), copied);
  });
  close(directory.path, directory.closing);
  if (!directory.closing_of_files.empty())
    target_.writer(directory.path).set_attributes(caller, std::nullopt, directory.closing_of_files);
  // A default ACL has taken the place of the copy's.
  if (directory.is_new && !copied.acl.empty())
    close(directory.path, closing_for(caller, directory.path, copied));
  // Buckets come after the description, since only a collection may have anything in `data/`.
  make_hidden_directories(caller, directory, Hidden::kOuter);
  if (const auto& description = directory.first_description)
    describe(caller, directory,
             setting_ == Setting::kNewRoot ? Description{description->engine} : *description);
  make_hidden_directories(caller, directory, Hidden::kBuckets);
}

void RestoreWriter::make_hidden_directories(const Caller& caller, const DirectoryPlan& directory,
                                            Hidden which) {
  if (!directory.needs_hidden_directories || !directory.site) return;
  const Ownership top = Ownership::of(root().open_directory(directory.path));
  for (const auto& [inner, copied] : directory.source->hidden) {
    if ((parent_path(inner) == layout::kData) != (which == Hidden::kBuckets) ||
        !has_hidden_rights(directory.site->engine, inner))
      continue;
    const std::string path = join_path(directory.path, inner);
    Ownership owner = keeps_owners_ ? copied : like_parent(caller, top, copied);
    owner.mode = (owner.mode & ALLPERMS) | S_IRWXU;
    DurableTree& tree = target_.workspace().tree();
    if (tree.make_directory(tree.directory(std::string(parent_path(path)), top), std::string(base_name(path)),
                            owner))
      continue;
    const AttributeChange closing = closing_for(caller, path, copied);
    if (!closing.empty()) require_change(caller, root(), path, closing);
    close(path, closing);
  }
}

Mutation RestoreWriter::restore_fields(const RestoreSource::Record& record, CollectionWriter& engine) const {
  const ContentPtr stored = engine.read(record.id);
  if (!stored) return {record.id, Remove{}, Expected::exactly(std::nullopt)};  // It does nothing.
  Put put{.bytes = with_fields_of(to_plain_utf8(source_.read(record).bytes), stored->read_all(),
                                  request_.field_names),
          .job_rule = JobRule::kHere,
          .schema_rule = SchemaRule::kWaived};
  require_record_size(put.bytes.size(), request_.max_record_size);
  return Mutation{record.id, std::move(put), Expected::exactly(Version::of(stored)), {operation_}};
}

void RestoreWriter::fill_batch(const Caller& caller, const Step& step, BulkWriter& batch) {
  const DirectoryPlan& directory = *step.directory;
  after_refusal_ = AfterRefusal::kGoOn;
  if (step.work == Work::kRemove) {
    for (const RecordId& id : std::span(directory.removals).subspan(step.done)) {
      batch.add({id, Remove{}, Expected::anything(), {operation_}});
      if (!batch.has_room()) break;
    }
    return;
  }
  if (const auto& site = directory.site;
      site && site->layout().has_jobs() && step.done == 0 && request_.field_names.empty())
    UnfinishedQueues(target_.workspace().tree()).add(site->collection);
  const gid_t group = group_of(directory);
  for (const DirectoryPlan::Write& write : std::span(directory.writes).subspan(step.done)) {
    if (!request_.field_names.empty()) {
      batch.add(restore_fields(*write.record, *batch.engine()));
    } else {
      const RecordImage copy = source_.read(*write.record);
      Put put = put_of_copy(copy.bytes, request_);
      put.goes_last = directory.restores_order;
      if (write.is_new) put.attributes = attributes_of_new(caller, copy.owner, group);
      // Elsewhere an old mtime could hide the change from storh's cache, or from the next backup.
      if (directory.is_new) put.attributes.mtime = copy.mtime;
      batch.add({write.record->id, std::move(put), Expected::anything(), {operation_}});
    }
    if (write.needs_next) after_refusal_ = AfterRefusal::kJudgeTheRestAgain;
    if (!write.needs_next && !batch.has_room()) break;
  }
}

void RestoreWriter::commit(const Caller& caller, Step& step, Remarks& remarks) {
  const DirectoryPlan& directory = *step.directory;
  if (!batch_) batch_.emplace(target_, directory.path, setting_ == Setting::kLive);
  if (batch_->empty()) fill_batch(caller, step, *batch_);

  // The application may have written other fields since, and those are to stay.
  const auto start_again_if_changed = [&, engine = batch_->engine()](std::optional<Mutation>& mutation) {
    unless_it_fails([&] {
      if (!mutation || mutation->expected.admits(Version::of(engine->read(mutation->id)))) return;
      const RecordId id = mutation->id;
      mutation = restore_fields(*directory.source->find(id), *engine);
    });
  };
  BulkWriter::Hooks hooks;
  if (!request_.field_names.empty()) hooks.confirm = start_again_if_changed;
  std::exception_ptr failure;
  for (const BulkWriter::Done& done : batch_->commit(caller, after_refusal_, hooks)) {
    const std::size_t number = step.done++;
    const std::string path = join_path(directory.path, done.id.file_name());
    try {
      require_success(done.outcome);
      const auto* applied = std::get_if<Applied>(&done.outcome);
      if (applied == nullptr) continue;
      if (step.work == Work::kRemove) {
        ++counts_.removed;
      } else if (!directory.writes[number].only_moves) {
        ++(directory.writes[number].is_new ? counts_.added : counts_.changed);
      }
    } catch (const ContentError& error) {
      remarks.problems.push_back(RestoreProblem::of(caller, root(), path, error));
    } catch (const Error&) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void RestoreWriter::dissolve(const Caller& caller, const DirectoryPlan& directory, Remarks& remarks) {
  const std::string parent(parent_path(directory.path));
  try {
    target_.writer(directory.path).dissolve(caller, {operation_});
    const Directory above = root().open_directory(parent, O_RDONLY);
    above.remove_directory(std::string(base_name(directory.path)));
    above.sync();
  } catch (const Error& error) {
    // Only the application's use of it is no failure of the restore.
    if (error.code() != EBUSY && error.code() != ENOTEMPTY) throw;
    remarks.warnings.push_back(
        {directory.path, "it stays, although the source lacks it: " + reason_for(caller, root(), error)});
  }
  target_.announce(parent, {});
}

RestoreWriter::Remarks RestoreWriter::step(const Caller& caller) {
  Step& step = steps_.front();
  const DirectoryPlan& directory = *step.directory;
  Remarks remarks;
  switch (step.work) {
    case Work::kPrepare:
      prepare(caller, directory);
      break;
    case Work::kRemove:
    case Work::kWrite:
      commit(caller, step, remarks);
      if (step.done < (step.work == Work::kRemove ? directory.removals.size() : directory.writes.size()))
        return remarks;
      break;
    case Work::kDescribe:
      describe(caller, directory,
               directory.last_description.value_or(directory.first_description.value_or(Description())));
      break;
    case Work::kDissolve:
      dissolve(caller, directory, remarks);
  }
  steps_.pop_front();
  batch_.reset();
  if (steps_.empty()) finish();
  return remarks;
}

}  // namespace storhfs
