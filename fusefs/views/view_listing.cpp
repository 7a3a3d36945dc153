#include "fusefs/views/view_listing.h"

#include <algorithm>

#include "engine/os/access.h"

namespace storhfs {

ViewListing::ViewListing(const View& view, NodeId node, std::shared_ptr<NodeDemand> demand,
                         const Caller& caller, Lister lister, std::shared_ptr<Visits> visits)
    : RecordListing(view.identity(), view.parent_identity(), {}, {},
                    {view.volume().kernel.nodes, view.directory().records(), *demand}, lister),
      view_(view),
      node_(node),
      demand_(std::move(demand)),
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
  demand_->note_opened(answer_->ids.size());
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

std::optional<Entry> ViewListing::make_entry(const RecordId& id, bool with_node) {
  RecordNodes& records = view_.directory().records();
  const Showing showing{view_.presentation(), node_};
  const std::uint64_t changes = records.changes();
  // Visits must see the looks at both ends, so a name that the kernel has is to expire at once.
  const bool is_end = id == answer_->ids.front() || id == answer_->ids.back();
  if (!collection_ || !(is_end ? records.has_node(id, showing) : with_node && is_as_selected(id, changes)))
    return records.name_alone(id, showing.presentation);
  RecordNodes::Freshness freshness = freshness_;
  freshness.names_last = freshness.names_last && !is_end;
  auto entry = records.list(*collection_, id, showing, true, freshness);
  if (!entry) return records.name_alone(id, showing.presentation);
  if (entry->node == NodeId::kNone) return entry;
  entry->valid_for =
      is_end || changes != records.changes()
          ? Duration::zero()
          : std::min(entry->valid_for, view_.name_ttl(id, entry->attributes.stat, answer_->time));
  return entry;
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
