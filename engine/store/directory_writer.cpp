#include "engine/store/directory_writer.h"

#include <fmt/format.h>

#include "engine/collection/schema_file.h"
#include "engine/durable/collection_lock.h"
#include "engine/durable/last_rights.h"
#include "engine/format/catalog.h"
#include "engine/format/detection.h"
#include "engine/format/layout.h"
#include "engine/format/partitions.h"
#include "engine/format/schema/schema.h"
#include "engine/history/recording.h"
#include "engine/os/access.h"
#include "engine/store/engines.h"
#include "engine/store/hidden_rights.h"
#include "engine/store/late_description.h"
#include "engine/store/limits.h"
#include "engine/store/workspace.h"
#include "engine/util/path.h"

namespace storhfs {

std::shared_ptr<CollectionWriter> DirectoryWriter::writer_for(const Site& site) {
  std::shared_ptr<CollectionWriter> earlier;  // It may wait for a lock when it ends, so not under the mutex.
  const Lock lock(mutex_);
  if (!writer_ || writer_->site() != site)
    earlier = std::exchange(writer_, traits_of(site.engine).make_writer(workspace_, site, options_));
  return writer_;
}

std::shared_ptr<CollectionWriter> DirectoryWriter::current() {
  return writer_for(find_site(root(), path_).value_or(Site::of_plain(path_)));
}

std::shared_ptr<CollectionWriter> DirectoryWriter::find_current() {
  const auto site = find_site(root(), path_);
  return site ? writer_for(*site) : nullptr;
}

std::shared_ptr<CollectionWriter> DirectoryWriter::last_writer() {
  const Lock lock(mutex_);
  return writer_;
}

void DirectoryWriter::begin_collection(const Caller& caller) {
  const bool has_data = !root().names(join_path(path_, layout::kData)).empty();
  if (find_site(root(), path_)) return;  // Another first record has come meanwhile.
  if (has_data)
    throw Error(EEXIST, "this directory has one named data, which a collection needs for its records");
  if (!partitions_of(root(), path_).empty())
    throw Error(EPERM,
                "this is a partitioned log, whose application reads only the directories in partitions/");
  workspace_.fresh_collections().begin(path_, caller.thread());
}

void DirectoryWriter::with_current(const Caller& caller, FunctionRef<void(CollectionWriter&)> work) {
  for (int attempt = 1;; ++attempt) {
    const auto site = find_site(root(), path_);
    if (!site) begin_collection(caller);
    try {
      work(*writer_for(site.value_or(Site::of_plain(path_))));
      workspace_.fresh_collections().wrote(path_);
      return;
    } catch (const EngineChanged&) {
      if (attempt == store_limits::kEngineAttempts) throw;
    }
  }
}

LockPtr DirectoryWriter::lock(const Caller& caller) {
  LockPtr taken;
  with_current(caller, [&](CollectionWriter& writer) { taken = writer.lock(caller); });
  return taken;
}

void DirectoryWriter::report_unrecorded(const std::string& name, const std::string& backing_path,
                                        const std::string& reason) {
  const std::string shown = join_path(path_, name);
  workspace_.findings().set("unrecorded " + shown, backing_path,
                            {fmt::format("{}: removed for good, and cannot be undone: {}", shown, reason)});
}

void DirectoryWriter::keep_rights_of_documents(const CollectionWriter& writer,
                                               std::span<const Mutation> mutations,
                                               FunctionRef<bool(std::size_t number)> is_chosen) {
  if (writer.site().layout().is_ledger) return;
  std::vector<std::string> paths;
  for (std::size_t number = 0; number < mutations.size(); ++number) {
    if (is_chosen(number)) paths.push_back(writer.backing_path(mutations[number].id));
  }
  keep_last_rights(workspace_.tree(), paths);
}

void DirectoryWriter::keep_rights_of_collection() {
  std::vector<std::string> paths = {path_, current()->backing_path(std::nullopt)};
  for (const std::string_view name : {layout::kData, layout::kSegments}) {
    const std::string inner = join_path(path_, name);
    paths.push_back(inner);
    for (const std::string& entry : root().names(inner)) paths.push_back(join_path(inner, entry));
  }
  keep_last_rights(workspace_.tree(), paths);
}

std::vector<Outcome> DirectoryWriter::commit(const Caller& caller, std::span<const Mutation> mutations,
                                             AfterRefusal after_refusal, Transaction* ahead) {
  std::vector<Outcome> outcomes;
  with_current(caller, [&](CollectionWriter& writer) {
    if (observer_ != nullptr) {
      for (const Mutation& mutation : mutations) observer_->before_change(mutation.id);
    }
    keep_rights_of_documents(writer, mutations, [&](std::size_t number) {
      return std::holds_alternative<Remove>(mutations[number].action);
    });
    outcomes = writer.commit(caller, mutations, after_refusal, ahead);
    // The records are saved, and that must be told whatever becomes of this.
    unless_it_fails([&] {
      keep_rights_of_documents(writer, mutations, [&](std::size_t number) {
        const auto* put = std::get_if<Put>(&mutations[number].action);
        const auto* applied = std::get_if<Applied>(&outcomes[number]);
        return put != nullptr && put->attributes.changes_rights() && (applied == nullptr || applied->before);
      });
    });
    for (std::size_t number = 0; number < outcomes.size(); ++number) {
      const RecordId& id = mutations[number].id;
      if (std::holds_alternative<Put>(mutations[number].action))
        workspace_.save_counts().add(outcomes[number]);
      const auto* applied = std::get_if<Applied>(&outcomes[number]);
      if (applied == nullptr) continue;
      if (observer_ != nullptr) observer_->after_change(caller, writer.site(), mutations[number], *applied);
      if (!applied->unrecorded_because.empty())
        report_unrecorded(id.file_name(), writer.backing_path(id), applied->unrecorded_because);
    }
  });
  return outcomes;
}

void DirectoryWriter::record_description(const std::optional<Description>& after,
                                         const Provenance& provenance, FunctionRef<void()> change) {
  HistoryEntry entry{.kind = ChangeKind::kDescribe,
                     .engine = current()->site().engine,
                     .provenance = provenance,
                     .backing_path = current()->backing_path(std::nullopt)};
  if (workspace_.history().settings().is_on()) entry.before = stored_image(workspace_, path_, std::nullopt);
  if (after) {
    entry.after = {
        .bytes = after->text(),
        .owner = entry.before ? entry.before->owner : Ownership::of(root().open_directory(path_)).for_file()};
  }
  const bool is_same = entry.before && entry.after && entry.before->bytes == entry.after->bytes;
  std::optional<Recording> recording;
  if (!is_same && workspace_.history().settings().is_on()) {
    recording.emplace(workspace_.history(), path_).add(std::move(entry));
    recording->make_durable();
    recording->begin_changes();
  }
  change();
  if (recording) recording->confirm();
}

void DirectoryWriter::require_free_names(const EngineLayout& wanted, States states) const {
  const Occupants occupants = Occupants::of(root(), path_);
  for (const std::string& name : root().names(path_)) {
    const std::string inner = join_path(path_, name);
    const bool is_needed = wanted.owns(name) || (wanted.has_state(name) &&
                                                 (states == States::kEmpty || !detect_engine(root(), inner)));
    if (is_needed && !occupants.own(name) && !root().names(inner).empty())
      throw Error(EEXIST, fmt::format("this directory has one named {}, which a {} collection needs", name,
                                      wanted.name));
  }
}

/// The caller holds lock_engines().
void DirectoryWriter::make_way_for(const Caller& caller, Engine wanted) {
  const auto engine = detect_engine(root(), path_);
  if (engine == wanted) return;
  const bool takes_over = can_take_over_documents(workspace_, wanted, path_);
  require_free_names(layout_of(wanted), takes_over ? States::kMayHaveDocuments : States::kEmpty);
  try {
    // A queue's documents are in its states, and others in the directory itself.
    if (!takes_over || layout_of(wanted).has_jobs()) dissolve_unrecorded(caller);
    for (const std::string_view state : layout_of(wanted).states) {
      if (takes_over && observer_ != nullptr) observer_->before_becoming_state(join_path(path_, state));
    }
    if (takes_over)
      take_over_documents(caller, workspace_, wanted, path_, [&] {
        if (on_new_engine_) on_new_engine_();
      });
  } catch (const Error& error) {
    if (error.code() != ENOTEMPTY) throw;
    throw ContentError({}, fmt::format("the engine cannot change from {} to {}: {}",
                                       layout_of(engine.value_or(Engine::kDocuments)).name,
                                       layout_of(wanted).name, error.what()));
  }
  workspace_.fresh_collections().begin(path_, caller.thread());
}

void DirectoryWriter::describe(const Caller& caller, const Description& description,
                               const AttributeChange& attributes, const Provenance& provenance) {
  const bool same_engine = detect_engine(root(), path_) == description.engine;
  if (same_engine) {
    writer_for({description.engine, path_})->require_change(caller, std::nullopt, attributes);
  } else {
    require_write_in(caller, root(), path_);
  }
  if (same_engine && read_schema_text(root(), path_) != description.schema) {
    current()->require_write(caller, std::nullopt);
    require_replace(caller, root(), schema_path(path_));
  }
  const CallerWithLock describer(caller,
                                 same_engine ? lock(caller) : lock_engines(caller, workspace_.tree()));
  std::shared_ptr<CollectionWriter> writer;
  Restart restart = Restart::kNeedless;
  record_description(description, provenance, [&] {
    if (!same_engine) make_way_for(describer, description.engine);
    writer = writer_for({description.engine, path_});
    restart = writer->describe(describer, description);
    if (description.schema || root().stat_of(schema_path(path_))) {
      const LockPtr lock = writer->lock(describer);
      store_schema(workspace_.tree(), *writer, description.schema, std::nullopt);
    }
  });
  if (restart == Restart::kNeeded) {
    if (const auto users = CollectionUsers::of(root(), writer->site()); !users.empty())
      workspace_.findings().set("restart " + path_, writer->backing_path(std::nullopt),
                                {restart_advice(writer->site(), users)});
  }
  workspace_.fresh_collections().wrote(path_);
  workspace_.fresh_collections().described(path_);
  set_attributes(describer, std::nullopt, attributes);
}

void DirectoryWriter::set_attributes(const Caller& caller, const std::optional<RecordId>& id,
                                     const AttributeChange& change) {
  const auto writer = current();
  if (id || change.empty() || !root().stat_of(schema_path(path_))) {
    try {
      writer->set_attributes(caller, id, change);
    } catch (const Error&) {
      if (current() == writer) throw;  // Otherwise a late description has come between.
      set_attributes(caller, id, change);
    }
  } else {
    const CallerWithLock holder(caller, writer->lock(caller));
    writer->set_attributes(holder, id, change);
    store_schema(workspace_.tree(), *writer, read_schema_text(root(), path_), change.mtime);
  }
  if (change.changes_rights() && (!id || !writer->site().layout().is_ledger))
    keep_last_rights(workspace_.tree(), std::array{writer->backing_path(id)});
}

void DirectoryWriter::change_directory_rights(const Caller& caller, FunctionRef<void()> change) {
  const auto writer = workspace_.fresh_collections().maker_of(path_) ? find_current() : nullptr;
  if (!writer || !writer->site().state.empty()) {
    change();
    return;
  }
  const LockPtr lock = writer->lock(caller);
  const Ownership before = collection_ownership(root(), path_);
  change();
  const Ownership after = collection_ownership(root(), path_);
  if (after == before) return;
  give_hidden_files_to(root(), writer->site(), after);
  store_schema(workspace_.tree(), *writer, read_schema_text(root(), path_), std::nullopt);
}

void DirectoryWriter::dissolve(const Caller& caller, const Provenance& provenance) {
  if (detect_engine(root(), path_))
    record_description(std::nullopt, provenance, [&] { dissolve_unrecorded(caller); });
}

void DirectoryWriter::dissolve_unrecorded(const Caller& caller) {
  const Occupants occupants = Occupants::of(root(), path_);
  if (occupants.engines.empty()) return;
  for (const Omission& omission : Catalog::of(caller, root(), path_).omissions) {
    if (omission.shown_in == path_) throw Error(ENOTEMPTY, omission.text());
  }
  keep_rights_of_collection();
  // storh's command line may have left other engines' files here. Each shows once the one before it is gone.
  for (std::size_t left = engine_layouts().size(); left > 0 && detect_engine(root(), path_); --left)
    current()->dissolve(caller);
}

}  // namespace storhfs
