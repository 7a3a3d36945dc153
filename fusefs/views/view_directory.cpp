#include "fusefs/views/view_directory.h"

#include <algorithm>

#include "engine/json/white_space.h"
#include "engine/os/access.h"
#include "engine/os/process.h"
#include "fusefs/drafts/draft.h"
#include "fusefs/tree/limits.h"
#include "fusefs/tree/scratch_entry.h"
#include "fusefs/tree/shared_record_file.h"
#include "fusefs/views/steps.h"

namespace storhfs {

/// Its opener may have come without a lookup.
class ViewDirectory::ViewedRecord final : public SharedRecordFile {
 public:
  ViewedRecord(std::shared_ptr<ViewDirectory> view, NodeId node, const RecordVersion& version)
      : SharedRecordFile(view->view_.directory().names().shared(), node, version, view->view_.presentation()),
        view_(std::move(view)),
        record_(version.id) {}

  std::unique_ptr<Handle> open(const Caller& caller, int flags) override {
    view_->visitors_.add(record_, caller.thread());
    return SharedRecordFile::open(caller, flags);
  }

 private:
  std::shared_ptr<ViewDirectory> view_;
  RecordId record_;
};

Attributes ViewDirectory::attributes_for(const Caller& caller) {
  const bool may_keep = may_keep_attributes(caller);
  Attributes shown = visits_->attributes_for(caller, view_, id());
  if (!may_keep) shown.valid_for = Duration::zero();
  return shown;
}

Attributes ViewDirectory::set_attributes(const Caller& caller, const AttributeChange& change,
                                         std::optional<std::uint64_t> size) {
  if (change.changes_rights()) return WritableDirectory::set_attributes(caller, change, size);
  view_.directory().set_attributes(caller, change, size);
  return attributes();
}

Place ViewDirectory::place_of(std::string_view name) {
  Place place = view_.directory().place_of(name);
  place.parent = this;
  place.record = view_.presentation().id_in(name);
  if (place.record) {
    place.kind = Place::Kind::kRecordFile;
    place.presentation = view_.presentation();
  } else if (place.kind != Place::Kind::kScratch) {
    place.kind = Place::Kind::kReserved;
  }
  return place;
}

bool ViewDirectory::has_visited(const Caller& caller, const RecordId& id) {
  return visitors_.has(id, [&](pid_t visitor) { return same_process(visitor, caller.thread()); });
}

bool ViewDirectory::just_saved(const Caller& caller, const RecordId& id) {
  const Instant lately = volume().store.os().now() - tree_limits::kJustSaved;
  return view_.directory().edits().has(id, [&](Instant time) { return time > lately; }) &&
         has_visited(caller, id);
}

bool ViewDirectory::just_found_taken(const Caller& caller, const RecordId& id) {
  const Instant lately = volume().store.os().now() - tree_limits::kJustSaved;
  return found_taken_.has(id, [&](const Attempt& attempt) {
    return attempt.time > lately && same_process(attempt.thread, caller.thread());
  });
}

std::optional<Entry> ViewDirectory::lookup(const Caller& caller, std::string_view name) {
  const Place place = place_of(name);
  if (place.kind == Place::Kind::kScratch) return view_.directory().lookup(caller, name);
  if (!place.record) return lookup_step(view_, children_, caller, name);
  const RecordId& record = *place.record;
  const bool is_awaited = visits_->looked_at(caller, view_.identity().child(record));
  DirectoryNode& directory = view_.directory();
  const std::uint64_t changes = directory.records().changes();
  const auto selected = view_.last_selected(caller, record);
  if (selected || !is_out_of_sight(caller, record, name)) {
    visitors_.add(record, caller.thread());
  } else if (!just_found_taken(caller, record)) {
    return std::nullopt;
  }
  auto entry = directory.names().lookup(caller, record, {place.presentation, id()});
  if (!entry) return entry;
  const bool may_keep =
      selected && !is_awaited && view_.lends_names() && changes == directory.records().changes();
  entry->valid_for =
      may_keep ? std::min(entry->valid_for, view_.name_ttl(record, entry->attributes.stat, *selected))
               : Duration::zero();
  if (may_keep && view_.query().has_limit()) names_.lent.set(record, true);
  return names_.demand.note_lookup(record, entry);
}

bool ViewDirectory::is_out_of_sight(const Caller& caller, const RecordId& id, std::string_view name) {
  // Without a record there may be a file that is being created, or soon will be.
  return !just_saved(caller, id) && hides(name);
}

void ViewDirectory::require_still_here(const Caller& caller, std::string_view name) {
  const auto id = view_.presentation().id_in(name);
  if (!id) return;
  std::ignore = visits_->looked_at(caller, view_.identity().child(*id));
  if (!view_.contains(caller, *id) && is_out_of_sight(caller, *id, name))
    throw Error(ENOENT, "the record has left the view");
}

std::unique_ptr<Handle> ViewDirectory::open_directory(const Caller& caller, Lister lister) {
  view_.services().listed_views.add(shared());
  return std::make_unique<ViewListing>(view_, id(), std::shared_ptr<ViewNames>(shared(), &names_), caller,
                                       lister, visits_);
}

std::shared_ptr<Node> ViewDirectory::record_node(NodeId node, const RecordVersion& version) {
  return std::make_shared<ViewedRecord>(shared(), node, version);
}

void ViewDirectory::prefetch(const Caller& reader) {
  volume().kernel.prefetcher.run_if_due(reader, names_.demand, [&] { return view_.path_in_mount(); });
}

bool ViewDirectory::hides(std::string_view name) {
  const Presentation& presentation = view_.presentation();
  const auto id = presentation.id_in(name);
  RecordFiles& names = view_.directory().names();
  return id && (presentation.is_whole() ? names.exists(*id) : names.find(id, presentation).has_value());
}

void ViewDirectory::require_free(const Caller& caller, std::string_view name) {
  const auto id = view_.presentation().id_in(name);
  if (!id || !hides(name)) return;
  found_taken_.add(*id, {caller.thread(), volume().store.os().now()});
  throw Error(EEXIST, "the name is in use");
}

HoldKey ViewDirectory::key_of(const RecordId& id) const {
  return view_.directory().file_version(id, view_.presentation(), nullptr).key;
}

void ViewDirectory::refuse_hidden(const Caller& caller, std::string_view name) const {
  view_.below(name).refuse(
      caller,
      Error(EEXIST, "not saved, since the record exists outside this view; save it in its collection"));
}

void ViewDirectory::require_seen(const Caller& caller, const Place& from, const Place& to) {
  if (!to.record || !hides(to.name)) return;
  if (view_.contains(caller, *to.record)) {
    visitors_.add(*to.record, caller.thread());  // Old kernels do not look the name up again.
    return;
  }
  if (just_saved(caller, *to.record) ||
      view_.directory().names().is_hidden_from(caller, to.record, to.presentation))
    return;
  // That changes nothing. After a failure, a tool would copy the record onto itself, and then remove it.
  if (from.record == to.record && &from.directory->saves() == &to.directory->saves()) return;
  Holdings& holdings = volume().writable().authors().holdings;
  const auto has_opened = [&](const ProcessPtr& process) {
    return process && holdings.may_have_opened(process, key_of(*to.record));
  };
  const auto scratch = from.kind == Place::Kind::kScratch
                           ? std::optional<ScratchEntry>(std::in_place, volume(), from.scratch_path)
                           : std::nullopt;
  if (!has_opened(holdings.process(CallerId::of(caller))) &&
      !(scratch && has_opened(scratch->state().authorship.writer)))
    refuse_hidden(caller, to.name);
  if (!scratch || has_visited(caller, *to.record) || holdings.process(CallerId::of(caller))->is_anonymous())
    return;
  // A tool has opened the record elsewhere to copy it here. If that succeeded, it would miss the copy at its
  // next run, and remove the original.
  scratch->require_readable(caller);
  const ContentPtr copy = scratch->content();
  if (!copy) return;
  to.directory->saves().pipeline.require_size(copy->stat().size);
  if (same_but_for_white_space(
          copy->read_all(), view_.directory().names().read(caller, to.record, to.presentation)->read_all()))
    refuse_hidden(caller, to.name);
}

Created ViewDirectory::create(const Caller& caller, std::string_view name, NewMode mode, int flags) {
  const auto id = view_.presentation().id_in(name);
  if (id && hides(name) && !view_.directory().names().is_hidden_from(caller, id, view_.presentation())) {
    // An editor may save it again, but whoever takes the name for free must not lose what it holds.
    Holdings& holdings = volume().writable().authors().holdings;
    const ProcessPtr writer = holdings.process(CallerId::of(caller));
    const bool knows_it = (flags & O_TRUNC) != 0 ? holdings.may_have_opened(writer, key_of(*id))
                                                 : holdings.holds(writer, key_of(*id));
    if ((flags & O_EXCL) != 0 || !knows_it) refuse_hidden(caller, name);
    view_.directory().names().require_access(caller, id, W_OK);
    visitors_.add(*id, caller.thread());
  }
  return WritableDirectory::create(caller, name, mode, flags);
}

void ViewDirectory::require_meant_removal(const Caller& caller, const RecordId& id, std::string_view name) {
  const ProcessId process = visits_->process_of(caller);
  const auto visit = visits_->of(process);
  if (!visit) return;
  if (visits_->is_on_walk(process) || (view_.query().selects_all() && visit->has_listing_open()))
    view_.refuse(caller, Error(EPERM,
                               "not removed, since these are the collection's own records, and no cache; "
                               "to delete some, name one view that selects them, such as .by/FIELD/VALUE"));
  if (!visit->is_survey()) return;
  for (const auto& other : view_.services().listed_views.all()) {
    if (other.get() == this || &other->view_.directory() != &view_.directory() ||
        !other->view_.presentation().is_whole())
      continue;
    if (const auto there = other->visits_->of(process);
        there && there->is_survey() && other->view_.contains(caller, id))
      view_.below(name).refuse(
          caller, Error(EPERM,
                        "not removed, since the program has this record in another view too, and may take "
                        "that for a copy; to delete the record, use rm"));
  }
}

void ViewDirectory::rename(const Caller& caller, std::string_view name, Node& new_parent,
                           std::string_view new_name, bool may_replace) {
  require_still_here(caller, name);
  WritableDirectory::rename(caller, name, new_parent, new_name, may_replace);
}

void ViewDirectory::remove_file(const Caller& caller, std::string_view name) {
  require_still_here(caller, name);
  const auto id = view_.presentation().is_whole() ? view_.presentation().id_in(name) : std::nullopt;
  if (id) require_meant_removal(caller, *id, name);
  WritableDirectory::remove_file(caller, name);
  if (id) visits_->removed_one(visits_->process_of(caller));
}

void ViewDirectory::remove_directory(const Caller& caller, std::string_view name) {
  if (const auto step = children_.find(name)) {
    require_empty_view(caller, *step);
    children_.forget(std::string(name));
  } else {
    WritableDirectory::remove_directory(caller, name);
  }
}

void require_empty_view(const Caller& caller, Node& directory) {
  auto* view = dynamic_cast<ViewDirectory*>(&directory);
  if (view == nullptr || !view->is_empty_for(caller)) throw Error(ENOTEMPTY, "it leads to records");
}

bool ViewDirectory::is_empty_for(const Caller& caller) {
  const auto visit = view_.query().has_limit() ? visits_->of(visits_->process_of(caller)) : std::nullopt;
  return (visit && visit->removals > 0 && visit->removals >= visit->entries) ||
         view_.select(caller)->ids.empty();
}

Entry ViewDirectory::make_directory(const Caller& caller, std::string_view name, mode_t mode) {
  if (!name.starts_with('.')) throw Error(EPERM, "a view holds only records");
  return WritableDirectory::make_directory(caller, name, mode);
}

}  // namespace storhfs
