#pragma once

#include "engine/history/history_entry.h"
#include "engine/json/json_merge.h"
#include "engine/util/error.h"

namespace storhfs {

/// What an undo does where someone has changed the same thing since.
enum class OnLaterChange : std::uint8_t { kSkip, kForce };

/// The change cannot be taken back without undoing a later one.
class ChangedSince : public Error {
 public:
  explicit ChangedSince(const std::string& reason) : Error(EBUSY, reason) {}
};

/// No second try of the same command can take the change back.
class ChangedForGood final : public ChangedSince {
 public:
  using ChangedSince::ChangedSince;
};

/// What a record that is now `current` becomes once the entry's change is taken back. Only the fields that
/// the entry changed are touched. Those that have changed since stay, and are added to `kept`. Throws
/// ChangedSince if nothing of the change can be taken back.
std::optional<RecordImage> reversed(const HistoryEntry& entry, std::optional<RecordImage> current,
                                    OnLaterChange on_later_change, std::vector<FieldPath>& kept);

}  // namespace storhfs
