#include "fusefs/views/visits.h"

#include <algorithm>

#include "fusefs/save/saves.h"
#include "fusefs/tree/limits.h"

namespace storhfs {

ProcessId Visits::process_of(const Caller& caller) const {
  if (volume_.saves == nullptr) return {};
  return volume_.saves->authors().holdings.process(CallerId::of(caller))->facts.id;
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
}

void Visits::looked_at(const Caller& caller, Identity entry) {
  const auto has_it = [&](const Visit& visit) {
    return visit.first.inode == entry.inode() || visit.last.inode == entry.inode();
  };
  if (const Lock lock(mutex_); std::ranges::none_of(visits_, has_it)) return;
  const ProcessId process = process_of(caller);
  const Lock lock(mutex_);
  const auto visit = std::ranges::find(visits_, process, &Visit::process);
  if (visit == visits_.end()) return;
  for (Visit::End* end : {&visit->first, &visit->last})
    end->is_looked_at = end->is_looked_at || end->inode == entry.inode();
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
