#include "fusefs/views/view_directory.h"

#include <algorithm>

#include "engine/json/white_space.h"
#include "engine/os/access.h"
#include "engine/os/process.h"
#include "fusefs/drafts/draft.h"
#include "fusefs/tree/limits.h"
#include "fusefs/tree/scratch_entry.h"
#include "fusefs/views/steps.h"

namespace storhfs {

ViewListing::ViewListing(View view, const Caller& caller, std::shared_ptr<Visits> visits)
    : Listing(view.identity(), view.parent_identity(), {}, {}),
      view_(std::move(view)),
      opener_(caller.uid(), caller.gid(), caller.thread(),
              needs_no_check(caller) ? Groups() : caller.groups()),
      answer_(view_.select(caller)),
      visits_(std::move(visits)),
      visitor_(visits_->process_of(caller)) {}

std::vector<RecordId> ViewListing::ids_after(const std::optional<RecordId>& after, std::size_t most) {
  const auto& ids = answer_->ids;
  const auto first = after ? std::ranges::upper_bound(ids, *after) : ids.begin();
  return {first, first + std::min(ids.end() - first, static_cast<std::ptrdiff_t>(most))};
}

std::optional<RecordId> ViewListing::find_by_fingerprint(std::uint64_t fingerprint) {
  const auto found = std::ranges::find(answer_->ids, fingerprint, &RecordId::fingerprint);
  return found == answer_->ids.end() ? std::nullopt : std::optional(*found);
}

std::optional<Entry> ViewListing::record_entry(const RecordId& id, bool /*with_node*/) {
  return Entry{
      .attributes = {view_.directory().identity_of(id, view_.presentation()).applied_to({.mode = S_IFREG})}};
}

void ViewListing::at_start(bool rewound) {
  if (rewound) answer_ = view_.select(opener_);
  Visit visit{.process = visitor_, .entries = answer_->ids.size(), .listing = life_};
  if (visit.entries > 0) {
    visit.first.inode = view_.identity().child(answer_->ids.front()).inode();
    visit.last.inode = view_.identity().child(answer_->ids.back()).inode();
  }
  visits_->begin(std::move(visit));
}

Attributes ViewDirectory::attributes_for(const Caller& caller) {
  if (Visits* above = visits_->above()) above->looked_at(caller, view_.identity());
  return WritableDirectory::attributes_for(caller);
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

std::optional<Entry> ViewDirectory::lookup(const Caller& caller, std::string_view name) {
  const Place place = place_of(name);
  if (place.kind == Place::Kind::kScratch) return view_.directory().lookup(caller, name);
  if (!place.record) return lookup_step(view_, children_, caller, name);
  visits_->looked_at(caller, view_.identity().child(*place.record));
  // Without a record there may be a file that is being created, or soon will be.
  if (!view_.contains(caller, *place.record) && !just_saved(caller, *place.record) && hides(name))
    return std::nullopt;
  visitors_.add(*place.record, caller.thread());
  auto entry = view_.directory().names().lookup(caller, place.record, place.presentation);
  if (entry) entry->valid_for = Duration::zero();
  return entry;
}

std::unique_ptr<Handle> ViewDirectory::open_directory(const Caller& caller, Lister /*lister*/) {
  view_.services().listed_views.add(std::static_pointer_cast<ViewDirectory>(shared_from_this()));
  return std::make_unique<ViewListing>(view_, caller, visits_);
}

/// Only for a name that a lookup has just failed to find.
bool ViewDirectory::hides(std::string_view name) {
  const Presentation& presentation = view_.presentation();
  const auto id = presentation.id_in(name);
  RecordFiles& names = view_.directory().names();
  return id && (presentation.is_whole() ? names.exists(*id) : names.find(id, presentation).has_value());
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
  if (!to.record || !hides(to.name) || view_.contains(caller, *to.record) || just_saved(caller, *to.record) ||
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

void ViewDirectory::remove_file(const Caller& caller, std::string_view name) {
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
