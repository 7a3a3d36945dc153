#include "fusefs/views/visits.h"

#include <algorithm>

#include "fusefs/save/saves.h"
#include "fusefs/tree/limits.h"

namespace storhfs {

ProcessId Visits::process_of(const Caller& caller) const {
  if (volume_.saves == nullptr) return {};
  return volume_.saves->authors().holdings.process(CallerId::of(caller))->facts.id;
}

Attributes Visits::attributes_for(const Caller& caller, const View& view, NodeId node) const {
  return above_ && above_->looked_at(caller, view.identity())
             ? view.attributes()
             : view.directory().lend_attributes(node, view.identity());
}

void Visits::begin(Visit visit) {
  const Lock lock(mutex_);
  // A process may list a directory again while it walks through it.
  if (const auto earlier = std::ranges::find(visits_, visit.process, &Visit::process);
      earlier != visits_.end()) {
    if (earlier->has_listing_open()) visit.listing = earlier->listing;
    visits_.erase(earlier);
  }
  if (visits_.size() >= tree_limits::kMostVisits) {
    const auto over = std::ranges::find_if_not(visits_, &Visit::has_listing_open);
    if (over != visits_.end()) visits_.erase(over);
  }
  visits_.push_back(std::move(visit));
  ++count_;
}

std::vector<std::uint64_t> Visits::awaited_inodes() {
  std::vector<std::uint64_t> inodes;
  const Lock lock(mutex_);
  for (const Visit& visit : visits_) {
    for (const Visit::End& end : {visit.first, visit.last}) {
      if (visit.awaits(end)) inodes.push_back(end.inode);
    }
  }
  std::ranges::sort(inodes);
  return inodes;
}

bool Visits::looked_at(const Caller& caller, Identity entry) {
  const auto awaits_it = [&](const Visit& visit) {
    const auto is_it = [&](const Visit::End& end) { return end.inode == entry.inode() && visit.awaits(end); };
    return is_it(visit.first) || is_it(visit.last);
  };
  if (const Lock lock(mutex_); std::ranges::none_of(visits_, awaits_it)) return false;
  const ProcessId process = process_of(caller);
  const Lock lock(mutex_);
  if (const auto visit = std::ranges::find(visits_, process, &Visit::process); visit != visits_.end()) {
    for (Visit::End* end : {&visit->first, &visit->last})
      end->is_looked_at = end->is_looked_at || end->inode == entry.inode();
  }
  std::erase_if(visits_,
                [&](const Visit& visit) { return awaits_it(visit) && has_ended(visit.process.pid); });
  return std::ranges::any_of(visits_, awaits_it);
}

void Visits::removed_one(ProcessId process) {
  if (above_) above_->removed_one(process);
  const Lock lock(mutex_);
  if (const auto visit = std::ranges::find(visits_, process, &Visit::process); visit != visits_.end())
    ++visit->removals;
}

std::optional<Visit> Visits::of(ProcessId process) {
  const Lock lock(mutex_);
  const auto visit = std::ranges::find(visits_, process, &Visit::process);
  return visit != visits_.end() ? std::optional(*visit) : std::nullopt;
}

/// rm and find keep a listing open while they go down. rsync and rclone close it, but look at each entry
/// before they remove anything. Others take the first entry at each level. A script that lists the values in
/// order to choose one does none of that.
bool Visits::is_on_walk(ProcessId process) const {
  const auto values = above_ ? above_->of(process) : std::nullopt;
  if (!values) return false;
  const auto fields = above_->above_ ? above_->above_->of(process) : std::nullopt;
  return values->has_listing_open() ||
         (values->is_survey() && values->entries > 1 && values->removals == 0) ||
         (process.pid != 0 && fields && fields->first.is_looked_at && values->first.is_looked_at);
}

void ListedViews::add(const std::shared_ptr<ViewDirectory>& view) {
  const Lock lock(mutex_);
  std::erase_if(views_,
                [&](const auto& known) { return !known.owner_before(view) && !view.owner_before(known); });
  if (views_.size() == tree_limits::kMostVisits) views_.pop_front();
  views_.emplace_back(view);
}

std::vector<std::shared_ptr<ViewDirectory>> ListedViews::all() {
  std::vector<std::shared_ptr<ViewDirectory>> alive;
  const Lock lock(mutex_);
  for (const auto& known : views_) {
    if (auto view = known.lock()) alive.push_back(std::move(view));
  }
  return alive;
}

}  // namespace storhfs
