#include "fusefs/pending/overlaid_records.h"

namespace storhfs {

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
