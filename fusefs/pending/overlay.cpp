#include "fusefs/pending/overlay.h"

#include <algorithm>

#include "fusefs/pending/limits.h"

namespace storhfs {

void Overlay::observe(Observer observer) {
  const Lock lock(mutex_);
  observer_ = std::move(observer);
}

void Overlay::announce(const std::vector<RecordId>& records, Listing listing) {
  Lock lock(mutex_);
  const Observer observer = observer_;
  lock.unlock();
  if (observer) observer(records, listing);
}

const PendingChange* Overlay::find_locked(const RecordId& id) const {
  for (const Changes* changes : {&removals_, &saves_}) {
    if (const auto found = changes->find(id); found != changes->end()) return &found->second;
  }
  return nullptr;
}

void Overlay::erase(const RecordId& id) {
  removals_.erase(id);
  const auto erased = saves_.extract(id);
  if (!erased) return;
  bytes_ -= erased.mapped().content->stat().size;
  for (const UniqueClaim& claim : erased.mapped().claims) claimants_.erase({claim.field, claim.key});
}

void Overlay::require_unclaimed_locked(const RecordId& id, const std::vector<UniqueClaim>& claims) const {
  for (const UniqueClaim& claim : claims) {
    const auto found = claimants_.find({claim.field, claim.key});
    if (found != claimants_.end() && found->second != id) throw claim.clash_with(found->second);
  }
}

void Overlay::require_unclaimed(const RecordId& id, const std::vector<UniqueClaim>& claims) const {
  const Lock lock(mutex_);
  require_unclaimed_locked(id, claims);
}

bool Overlay::put(PendingChange change, std::uint64_t replaced) {
  const RecordId id = change.id;
  Lock lock(mutex_);
  const PendingChange* earlier = find_locked(id);
  if ((earlier != nullptr ? earlier->serial : 0) != replaced) return false;
  require_unclaimed_locked(id, change.claims);
  erase(id);
  change.serial = ++serial_;
  for (const UniqueClaim& claim : change.claims) claimants_[{claim.field, claim.key}] = id;
  if (change.content) bytes_ += change.content->stat().size;
  Changes& changes = change.is_removal() ? removals_ : saves_;
  changes.emplace(id, std::move(change));
  lock.unlock();
  announce({id}, Listing::kChanged);
  return true;
}

std::shared_ptr<void> Overlay::admit() {
  const Lock lock(mutex_);
  if (is_shut_) return nullptr;
  ++admitted_;
  return {this, [](Overlay* overlay) {
            const Lock again(overlay->mutex_);
            if (--overlay->admitted_ == 0) overlay->all_left_.notify_all();
          }};
}

std::shared_ptr<void> Overlay::shut() {
  Lock lock(mutex_);
  is_shut_ = true;
  while (admitted_ > 0) lock.wait(all_left_);
  return {this, [](Overlay* overlay) {
            const Lock again(overlay->mutex_);
            overlay->is_shut_ = false;
          }};
}

bool Overlay::cancel_removal(const RecordId& id) {
  Lock lock(mutex_);
  if (started_.contains(id) || removals_.erase(id) == 0) return false;
  lock.unlock();
  announce({id}, Listing::kChanged);
  return true;
}

bool Overlay::set_attributes(const RecordId& id, const AttributeChange& attributes) {
  const Lock lock(mutex_);
  const auto found = saves_.find(id);
  if (found == saves_.end()) return false;
  PendingChange& change = found->second;
  change.attributes.add(attributes);
  change.content =
      std::make_shared<Content>(attributes.applied_to(change.content->stat()), change.content->read_all());
  change.serial = ++serial_;
  return true;
}

std::vector<RecordId> Overlay::ids(Filter matches) const {
  std::vector<RecordId> found;
  const Lock lock(mutex_);
  for (const Changes* kind : {&removals_, &saves_}) {
    for (const auto& [id, change] : *kind) {
      if (matches(change)) found.push_back(id);
    }
  }
  return found;
}

std::optional<PendingChange> Overlay::start(const RecordId& id, Filter matches) {
  const Lock lock(mutex_);
  const PendingChange* change = find_locked(id);
  if (change == nullptr || !matches(*change) || !started_.emplace(id, change->serial).second)
    return std::nullopt;
  if (change->is_carried_out) *change->is_carried_out = true;
  return *change;
}

void Overlay::finish(const PendingChange& change, const Outcome& outcome) {
  const Lock lock(mutex_);
  ++finished_;
  started_.erase(change.id);
  if (change.is_carried_out) *change.is_carried_out = std::holds_alternative<Applied>(outcome);
  const PendingChange* current = find_locked(change.id);
  if (current == nullptr) return;
  if (current->serial == change.serial) {
    erase(change.id);
    return;
  }
  PendingChange& newer = (current->is_removal() ? removals_ : saves_).at(change.id);
  const bool succeeded = has_succeeded(outcome);
  if (succeeded && newer.merge_base) newer.merge_base = change.content;
  // A merged version has a write that the newer change has not seen.
  if (succeeded && newer.base == change.base && !was_merged(outcome)) newer.base = require_success(outcome);
  newer.serial = ++serial_;
}

void Overlay::give_back(const PendingChange& change) {
  const Lock lock(mutex_);
  const auto found = started_.find(change.id);
  if (found == started_.end() || found->second != change.serial) return;
  started_.erase(found);
  if (change.is_carried_out) *change.is_carried_out = false;
}

bool Overlay::empty() const {
  const Lock lock(mutex_);
  return saves_.empty() && removals_.empty();
}

bool Overlay::has(Filter matches) const {
  const auto is_match = [&](const auto& entry) { return matches(entry.second); };
  const Lock lock(mutex_);
  return std::ranges::any_of(saves_, is_match) || std::ranges::any_of(removals_, is_match);
}

std::optional<PendingChange> Overlay::find(const RecordId& id) const {
  const Lock lock(mutex_);
  const PendingChange* found = find_locked(id);
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

std::vector<PendingChange> Overlay::select(Filter matches) const {
  std::vector<PendingChange> selected;
  const Lock lock(mutex_);
  for (const Changes* changes : {&removals_, &saves_}) {
    for (const auto& [id, change] : *changes) {
      if (matches(change)) selected.push_back(change);
    }
  }
  return selected;
}

std::vector<RecordId> Overlay::saved_after(const std::optional<RecordId>& after, std::size_t most) const {
  std::vector<RecordId> ids;
  const Lock lock(mutex_);
  for (auto at = after ? saves_.upper_bound(*after) : saves_.begin(); at != saves_.end() && ids.size() < most;
       ++at)
    ids.push_back(at->first);
  return ids;
}

bool Overlay::full() const {
  const Lock lock(mutex_);
  return saves_.size() >= pending_limits::kMostSaves || bytes_ >= pending_limits::kMostBytes;
}

std::uint64_t Overlay::finished() const {
  const Lock lock(mutex_);
  return finished_;
}

OverlaidRecords::Shown OverlaidRecords::how_shown(const RecordId& id) const {
  const auto change = pending(id);
  if (!change) return Shown::kAsStored;
  return change->is_removal() ? Shown::kPendingRemoval : Shown::kPendingSave;
}

bool OverlaidRecords::exists(const RecordId& id) const {
  if (const auto change = pending(id)) return !change->is_removal();
  return stored_ != nullptr && stored_->stat(id);
}

ContentPtr OverlaidRecords::open(const RecordId& id) const {
  if (const auto change = pending(id)) return change->content;
  return stored_ != nullptr ? stored_->open(id) : nullptr;
}

std::vector<RecordId> OverlaidRecords::ids_after(const std::optional<RecordId>& after,
                                                 std::size_t most) const {
  if (stored_ == nullptr) return {};
  if (overlay_ == nullptr) return stored_->ids().page(after, most);
  const auto saved = overlay_->saved_after(after, most);
  std::vector<RecordId> merged = merged_ids(saved, stored_->ids().page(after, most));
  merged.resize(std::min(merged.size(), most));
  return merged;
}

std::optional<RecordId> OverlaidRecords::find_by_fingerprint(std::uint64_t fingerprint) const {
  if (overlay_ != nullptr) {
    for (const RecordId& id : overlay_->saved_after(std::nullopt, SIZE_MAX)) {
      if (id.fingerprint() == fingerprint) return id;
    }
  }
  return stored_ != nullptr ? stored_->ids().find_by_fingerprint(fingerprint) : std::nullopt;
}

std::map<RecordId, ContentPtr> OverlaidRecords::replacements() const {
  std::map<RecordId, ContentPtr> contents;
  if (overlay_ == nullptr) return contents;
  for (const PendingChange& change : overlay_->select([](const PendingChange&) { return true; }))
    contents[change.id] = change.content;
  return contents;
}

}  // namespace storhfs
