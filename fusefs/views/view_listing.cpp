#include "fusefs/views/view_listing.h"

#include <algorithm>

#include "engine/os/access.h"

namespace storhfs {

ViewListing::ViewListing(const View& view, NodeId node, std::shared_ptr<ViewNames> names,
                         const Caller& caller, Lister lister, std::shared_ptr<Visits> visits)
    : RecordListing(view.identity(), view.parent_identity(), {}, {},
                    {view.volume().kernel.nodes, view.directory().records(), names->demand}, lister),
      view_(view),
      node_(node),
      names_(std::move(names)),
      opener_(caller.uid(), caller.gid(), caller.thread(),
              needs_no_check(caller) ? Groups() : caller.groups()),
      visits_(std::move(visits)),
      visitor_(visits_->process_of(caller)) {
  select(caller);
}

void ViewListing::select(const Caller& caller) {
  answer_ = view_.select(caller);
  collection_ = view_.lends_names() ? view_.directory().watched().collection() : nullptr;
  freshness_ = view_.directory().records().freshness_for(answer_->ids.size());
  freshness_.names_last = !view_.query().has_limit() && !view_.query().loses_records_with_time();
  changes_seen_.reset();
  // A prefetch is a listing, and under a limit it would take away what its reader has just listed.
  if (!view_.query().has_limit()) names_->demand.note_opened(answer_->ids.size());
  for (const RecordId& id : names_->lent.select(
           [&](const RecordId& lent) { return !std::ranges::binary_search(answer_->ids, lent); })) {
    names_->lent.set(id, false);
    view_.volume().kernel.invalidations.drop_entry(node_, view_.presentation().file_name(id));
  }
}

std::vector<RecordId> ViewListing::ids_after(const std::optional<RecordId>& after, std::size_t most) {
  const auto& ids = answer_->ids;
  const auto first = after ? std::ranges::upper_bound(ids, *after) : ids.begin();
  return {first, first + std::min(ids.end() - first, static_cast<std::ptrdiff_t>(most))};
}

std::optional<RecordId> ViewListing::find_by_fingerprint(std::uint64_t fingerprint) {
  const auto found = std::ranges::find(answer_->ids, fingerprint, &RecordId::fingerprint);
  return found == answer_->ids.end() ? std::nullopt : std::optional(*found);
}

bool ViewListing::is_as_selected(const RecordId& id, std::uint64_t changes) {
  if (std::exchange(changes_seen_, changes) != changes)
    changed_ = view_.directory().records().field_cache().changed_since(answer_->generation);
  return changed_ && !std::ranges::binary_search(*changed_, id);
}

bool ViewListing::is_awaited(const RecordId& id) {
  if (const std::uint64_t count = visits_->count(); std::exchange(visits_seen_, count) != count)
    awaited_inodes_ = visits_->awaited_inodes();
  return std::ranges::binary_search(awaited_inodes_, view_.identity().child(id).inode());
}

std::optional<Entry> ViewListing::expired_entry(const RecordId& id) {
  auto entry = unless_it_fails(
      [&] { return view_.directory().names().lookup(opener_, id, {view_.presentation(), node_}); });
  if (entry) entry->valid_for = Duration::zero();
  return entry;
}

std::optional<Entry> ViewListing::lent_entry(const RecordId& id) {
  RecordNodes& records = view_.directory().records();
  const std::uint64_t changes = records.changes();
  if (!collection_ || !is_as_selected(id, changes) || is_awaited(id)) return std::nullopt;
  auto entry = records.list(*collection_, id, {view_.presentation(), node_}, true, freshness_);
  if (!entry || entry->node == NodeId::kNone) return entry;
  if (view_.query().has_limit()) names_->lent.set(id, true);
  entry->valid_for =
      changes != records.changes()
          ? Duration::zero()
          : std::min(entry->valid_for, view_.name_ttl(id, entry->attributes.stat, answer_->time));
  return entry;
}

std::optional<Entry> ViewListing::make_entry(const RecordId& id, bool with_node) {
  std::optional<Entry> entry;
  if (id == answer_->ids.front() || id == answer_->ids.back()) {
    entry = expired_entry(id);  // Visits must see the looks at both ends.
  } else if (with_node) {
    entry = lent_entry(id);
  }
  return entry ? entry : view_.directory().records().name_alone(id, view_.presentation());
}

void ViewListing::at_start(bool rewound) {
  if (rewound) {
    drop_prepared();
    select(opener_);
  }
  Visit visit{.process = visitor_, .entries = answer_->ids.size(), .listing = life_};
  if (visit.entries > 0) {
    visit.first.inode = view_.identity().child(answer_->ids.front()).inode();
    visit.last.inode = view_.identity().child(answer_->ids.back()).inode();
  }
  visits_->begin(std::move(visit));
}

}  // namespace storhfs
