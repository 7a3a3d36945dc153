#include "fusefs/views/view_listing.h"

#include <algorithm>
#include "engine/os/access.h"

namespace storhfs {

ViewListing::ViewListing(View view, const Caller& caller)
    : Listing(view.identity(), view.parent_identity(), {}, {}),
      view_(std::move(view)),
      opener_(caller.uid(), caller.gid(), caller.thread(),
              needs_no_check(caller) ? Groups() : caller.groups()),
      answer_(view_.select(caller)) {}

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
}

}  // namespace storhfs
