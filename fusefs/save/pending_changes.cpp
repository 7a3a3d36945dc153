#include "fusefs/save/pending_changes.h"

namespace storhfs {

void PendingChanges::erase(Changes& changes, const RecordId& id) {
  const auto erased = changes.extract(id);
  if (!erased || !erased.mapped().content) return;
  bytes_ -= erased.mapped().content->stat().size;
  for (const UniqueClaim& claim : erased.mapped().claims) claimants_.erase({claim.field, claim.key});
}

void PendingChanges::put(Change change) {
  const std::scoped_lock lock(mutex_);
  if (const auto earlier = saves_.find(change.id); earlier != saves_.end()) {
    AttributeChange attributes = earlier->second.attributes;
    attributes.mtime.reset();
    attributes.add(change.attributes);
    change.attributes = attributes;
  }
  erase(saves_, change.id);
  erase(removals_, change.id);
  change.serial = ++serial_;
  for (const UniqueClaim& claim : change.claims) claimants_[{claim.field, claim.key}] = change.id;
  if (change.content) bytes_ += change.content->stat().size;
  Changes& changes = change.content ? saves_ : removals_;
  const RecordId id = change.id;
  changes.emplace(id, std::move(change));
}

bool PendingChanges::cancel_removal(const RecordId& id) {
  const std::scoped_lock lock(mutex_);
  return removals_.erase(id) > 0;
}

bool PendingChanges::set_attributes(const RecordId& id, const AttributeChange& attributes) {
  const std::scoped_lock lock(mutex_);
  const auto found = saves_.find(id);
  if (found == saves_.end()) return false;
  Change& change = found->second;
  change.attributes.add(attributes);
  change.content =
      std::make_shared<Content>(attributes.applied_to(change.content->stat()), change.content->read_all());
  change.serial = ++serial_;
  return true;
}

void PendingChanges::finish(const Change& change) {
  const std::scoped_lock lock(mutex_);
  Changes& changes = change.content ? saves_ : removals_;
  if (const auto found = changes.find(change.id);
      found != changes.end() && found->second.serial == change.serial) {
    erase(changes, change.id);
  }
}

std::optional<PendingChanges::Change> PendingChanges::find(const RecordId& id) const {
  const std::scoped_lock lock(mutex_);
  for (const Changes* changes : {&removals_, &saves_}) {
    if (const auto found = changes->find(id); found != changes->end()) return found->second;
  }
  return std::nullopt;
}

std::optional<RecordId> PendingChanges::claimant(const UniqueClaim& claim) const {
  const std::scoped_lock lock(mutex_);
  const auto found = claimants_.find({claim.field, claim.key});
  return found == claimants_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<RecordId> PendingChanges::saved_after(const std::optional<RecordId>& after,
                                                  std::size_t most) const {
  std::vector<RecordId> ids;
  const std::scoped_lock lock(mutex_);
  for (auto at = after ? saves_.upper_bound(*after) : saves_.begin(); at != saves_.end() && ids.size() < most;
       ++at) {
    ids.push_back(at->first);
  }
  return ids;
}

std::vector<PendingChanges::Change> PendingChanges::select(FunctionRef<bool(const Change&)> matches) const {
  std::vector<Change> selected;
  const std::scoped_lock lock(mutex_);
  for (const Changes* changes : {&removals_, &saves_}) {
    for (const auto& [id, change] : *changes) {
      if (matches(change)) selected.push_back(change);
    }
  }
  return selected;
}

Instant PendingChanges::next_due() const {
  Instant due = kNever;
  const std::scoped_lock lock(mutex_);
  for (const Changes* changes : {&removals_, &saves_}) {
    for (const auto& [id, change] : *changes) due = std::min(due, change.due);
  }
  return due;
}

bool PendingChanges::full() const {
  // Few enough that a batch, and the one before it, reach the store within a second.
  constexpr std::size_t kMostSaves = 4000;
  constexpr std::uint64_t kMostBytes = std::uint64_t{64} << 20U;
  const std::scoped_lock lock(mutex_);
  return saves_.size() >= kMostSaves || bytes_ >= kMostBytes;
}

}  // namespace storhfs
